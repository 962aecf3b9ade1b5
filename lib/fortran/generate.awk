# Usage: awk -f generate.awk FILE.f90... PREPROCESSED_HEADER
# Prints the module rankyard: constants, types, raw interfaces (c_NAME) and wrappers from the header, and the rest
# from the Fortran files, the first of which is the frame. In those:
#   - a type or procedure with a C name, or a procedure NAME__plain, replaces the generated one;
#   - procedures NAME__ANYTHING form the generic NAME, and every name that begins with ry_ or runtime_ is public;
#   - lines between "!each LETTERS RANKS" and "!end" are repeated for each BLAS type letter and each rank, with
#     the @NAMES@ of repeat_block filled in.

BEGIN {
    INDENT = "    "
    n = split("int int unsigned int int64_t int64_t uint64_t int64_t int32_t int32_t uint32_t int32_t size_t size_t", w)
    for (i = 1; i < n; i += 2)
        scalar("integer(c_" w[i + 1] ")", w[i], "0")
    scalar("real(c_double)", "double", "0")
    scalar("logical(c_bool)", "_Bool", ".false.")
    scalar("logical(c_bool)", "bool", ".false.")
    scalar("character(kind=c_char)", "char", "c_null_char")
    scalar("type(c_ptr)", "void*", "c_null_ptr")
    element("s", "real", "c_float", "RY_F32")
    element("d", "real", "c_double", "RY_F64")
    element("c", "complex", "c_float", "RY_CF32")
    element("z", "complex", "c_double", "RY_CF64")
}

function scalar(declaration, c_type, zero) {
    fortran[c_type] = declaration
    initial[c_type] = zero
}

function element(letter, class, kind, constant) {
    class_of[letter] = class
    kind_of[letter] = kind
    constant_of[letter] = constant
}

function die(message) {
    print "generate.awk: " message | "cat >&2"
    failed = 1
    exit 1
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

function joined(list, item) {
    return list == "" ? item : list ", " item
}

# Adds a line to a part of the output, continued at commas to fit Fortran's 132 columns.
function emit(part, depth, line,    margin, cut) {
    for (margin = ""; depth-- > 0;)
        margin = margin INDENT
    while (length(line) > 110) {
        for (cut = 110; cut > 1 && substr(line, cut, 1) != ","; cut--)
            ;
        if (cut == 1)
            break
        out[part] = out[part] margin substr(line, 1, cut) " &\n"
        line = INDENT trim(substr(line, cut + 1))
    }
    out[part] = out[part] (line == "" ? "" : margin line) "\n"
}

function publish(name) {
    if (!(name in published))
        emit("public", 1, "public :: " name)
    published[name]
}

function note_procedure(name,    generic) {
    written[name]
    generic = name
    if (sub(/__.*/, "", generic)) {
        if (!(generic in specifics))
            generics[++generic_count] = generic
        specifics[generic] = specifics[generic] INDENT INDENT "module procedure " name "\n"
    }
    publish(generic)
}

function take_fortran(line,    name) {
    if (match(line, /(function|subroutine|type ::) (ry|runtime)_[a-z0-9_]+/) && line !~ /^ *(end|!)/) {
        name = substr(line, RSTART, RLENGTH)
        sub(/.* /, "", name)
        note_procedure(name)
    }
    if (FILENAME == ARGV[1])
        frame[++frame_lines] = line
    else
        out["procedures"] = out["procedures"] (line == "" ? "" : INDENT line) "\n"
}

function repeat_block(letters, ranks,    t, r, i, letter, dims, line) {
    for (t = 1; t <= length(letters); t++) {
        letter = substr(letters, t, 1)
        for (r = 1; r <= ranks; r++) {
            dims = r == 1 ? ":" : dims ",:"
            for (i = 1; i <= block_lines; i++) {
                line = block[i]
                gsub(/@TYPE@/, "@CLASS@(@KIND@)", line)
                gsub(/@CLASS@/, class_of[letter], line)
                gsub(/@KIND@/, kind_of[letter], line)
                gsub(/@CONSTANT@/, constant_of[letter], line)
                gsub(/@LETTER@/, letter, line)
                gsub(/@PART@/, kind_of[letter] == "c_float" ? "s" : "d", line)
                gsub(/@RANK@/, r, line)
                gsub(/@DIMS@/, dims, line)
                take_fortran(line)
            }
        }
    }
}

# Reads a declarator such as "const ry_box *box" into base, stars, constant, id and bound.
function parse(text,    words, n) {
    bound = ""
    if (match(text, /\[.*\]/)) {
        bound = substr(text, RSTART + 1, RLENGTH - 2)
        text = substr(text, 1, RSTART - 1)
    }
    constant = text ~ /^ *const /
    stars = gsub(/\*/, " ", text)
    text = " " text
    gsub(/ const /, " ", text)
    n = split(text, words)
    if (n > 2 || bound ~ /\[/)
        die("cannot read the declaration '" trim(text) "'")
    id = words[n]
    if (n == 2)
        base = words[1]
    if (base in alias) {
        base = alias[base]
        stars++
    }
    if (base == "void" && stars > 0) {
        base = "void*"
        stars--
    }
}

function value_type() {
    if (base in callbacks)
        return "type(c_funptr)"
    if (stars > 0)
        return "type(c_ptr)"
    if (!(base in fortran))
        die("no Fortran type is known for '" base " " id "'")
    return fortran[base]
}

function take_enum(name, body,    items, n, i) {
    if (name != "")
        scalar("integer(c_int)", name, "0")
    emit("types", 1, "enum, bind(c)" (name == "" ? "" : " ! " name))
    n = split(body, items, ",")
    for (i = 1; i <= n; i++)
        if (match(items[i], /[A-Z0-9_]+/)) {
            publish(substr(items[i], RSTART, RLENGTH))
            emit("types", 2, "enumerator :: " trim(items[i]))
        }
    emit("types", 1, "end enum\n")
}

function emit_struct(name, body, size,    items, n, i, zero) {
    emit("types", 1, "type, bind(c) :: " name)
    n = split(body, items, /[;,]/)
    for (i = 1; i < n; i++) {
        parse(items[i])
        zero = base in callbacks ? "c_null_funptr" : stars > 0 ? "c_null_ptr" : initial[base]
        emit("types", 2, value_type() " :: " id (bound == "" ? "" : "(" bound ")") " = " (id == "size" ? size : zero))
    }
    emit("types", 1, "end type\n")
}

# A type cannot ask for its own size while it is being defined, so a private twin is measured.
function take_struct(name, body) {
    if (body ~ /^ *size_t size;/) {
        emit_struct("twin_" name, body, "0")
        emit("types", 1, "type(twin_" name "), parameter :: blank_" name " = twin_" name "()")
    }
    emit_struct(name, body, "storage_size(blank_" name ") / 8")
    scalar("type(" name ")", name, name "()")
    structs[name]
    publish(name)
}

function take_handle(name) {
    handles[name]
    if (name in written)
        return
    emit("types", 1, "type :: " name)
    emit("types", 2, "type(c_ptr) :: ptr = c_null_ptr")
    emit("types", 1, "end type\n")
    publish(name)
}

# Splits a prototype into routine, result_base, result_stars, result_type, keyword, parameters[] and names.
function parse_prototype(text,    open, list, i) {
    open = index(text, "(")
    parse(substr(text, 1, open - 1))
    routine = id
    result_base = base
    result_stars = stars
    keyword = base == "void" ? "subroutine" : "function"
    result_type = base == "void" ? "" : value_type()
    list = trim(substr(text, open + 1))
    sub(/\)$/, "", list)
    parameter_count = list == "void" ? 0 : split(list, parameters, ",")
    names = ""
    for (i = 1; i <= parameter_count; i++) {
        parse(parameters[i])
        names = joined(names, id)
    }
}

# Every pointer is a c_ptr here, but a callback sees arrays of numbers as arrays.
function emit_interface(is_callback,    i) {
    emit("interfaces", 1, is_callback ? "abstract interface" : "interface")
    emit("interfaces", 2, keyword " " (is_callback ? "" : "c_") routine "(" names ") bind(c" \
         (is_callback ? "" : ", name='" routine "'") ")")
    emit("interfaces", 3, "import")
    for (i = 1; i <= parameter_count; i++) {
        parse(parameters[i])
        stars += bound != ""
        if (is_callback && stars == 1 && fortran[base] ~ /^(integer|real)/)
            emit("interfaces", 3, fortran[base] ", intent(" (constant ? "in" : "out") ") :: " id "(*)")
        else
            emit("interfaces", 3, (base == "char" && !stars ? "integer(c_signed_char)" : value_type()) ", value :: " id)
    }
    if (result_type != "")
        emit("interfaces", 3, result_type " :: " (is_callback ? "" : "c_") routine)
    emit("interfaces", 2, "end " keyword)
    emit("interfaces", 1, "end interface\n")
}

function dummy(declaration, actual, shape) {
    emit("procedures", 2, declaration " :: " id shape)
    return actual
}

# Declares the parameter just parsed, and gives what the C function is passed for it.
function wrap_parameter(counted, is_stream,    ends) {
    if (base in handles && stars == 1) {
        ends = routine ~ /_(destroy|finalize)$/ && parameter_count == 1
        if (ends)
            emit("after", 2, id " = " base "()")
        return dummy("type(" base "), intent(" (ends ? "inout" : "in") ")", id "%ptr")
    }
    if (base in handles)
        return dummy("type(" base "), intent(inout), target", "c_loc(" id "%ptr)")
    if (base == "char" && stars == 1 && constant) {
        emit("locals", 2, "character(kind=c_char), allocatable, target :: c_" id "(:)")
        emit("locals", 2, "type(c_ptr) :: at_" id)
        emit("before", 2, "call terminate(" id ", c_" id ", at_" id ")")
        return dummy("character(*), intent(in), optional", "at_" id)
    }
    if (base == "char" && stars == 2) {
        emit("locals", 2, "type(c_ptr), target :: at_" id)
        emit("before", 2, "at_" id " = c_null_ptr")
        emit("after", 2, "call copy_string(at_" id ", " id ")")
        return dummy("character(:), allocatable, intent(out)", "c_loc(at_" id ")")
    }
    if (is_stream)
        return dummy("type(c_ptr), intent(in), optional", "or_null(" id ")")
    if (base in callbacks || (stars == 0 && bound == "")) {
        if (base == "char")
            return dummy("character, intent(in)", "ichar(" id ", c_signed_char)")
        if (base ~ /ool$/)
            return dummy("logical, intent(in)", "logical(" id ", c_bool)")
        return dummy(value_type() ", intent(in)", id)
    }
    if (!(base in fortran) || base == "char" || stars > 1)
        die("the parameter " id " of " routine " needs a wrapper in lib/fortran")
    return dummy(fortran[base] ", intent(" (constant ? "in" : "inout") "), target", "c_loc(" id ")",
                 bound != "" ? "(" bound ")" : counted || (constant && !(base in structs)) ? "(*)" : "")
}

function wrap_result(call) {
    if (result_type == "")
        return "call " call
    if (result_stars == 1 && result_base in structs) {
        emit("procedures", 2, "type(" result_base "), pointer :: answer")
        emit("locals", 2, "type(c_ptr) :: at_answer")
        emit("after", 2, "answer => null()")
        emit("after", 2, "if (c_associated(at_answer)) call c_f_pointer(at_answer, answer)")
        return "at_answer = " call
    }
    if (result_stars == 1 && result_base == "char") {
        emit("procedures", 2, "character(:), allocatable :: answer")
        return "call copy_string(" call ", answer)"
    }
    emit("procedures", 2, (result_base ~ /ool$/ ? "logical" : result_type) " :: answer")
    return "answer = " call
}

function emit_wrapper(    name, i, counted, actuals, statement) {
    if (routine in written || (routine "__plain") in written)
        return
    name = routine (routine in specifics ? "__plain" : "")
    note_procedure(name)
    out["locals"] = out["before"] = out["after"] = ""
    emit("procedures", 1, keyword " " name "(" names ")" (result_type == "" ? "" : " result(answer)"))
    for (i = 1; i <= parameter_count; i++) {
        counted = i > 1 && parameters[i - 1] ~ / count$/
        parse(parameters[i])
        actuals = joined(actuals, wrap_parameter(counted, parameters[i] ~ /ry_stream [a-z]/))
    }
    statement = wrap_result("c_" routine "(" actuals ")")
    out["procedures"] = out["procedures"] out["locals"] out["before"]
    emit("procedures", 2, statement)
    out["procedures"] = out["procedures"] out["after"]
    emit("procedures", 1, "end " keyword "\n")
}

function take_declaration(text,    words, n, body) {
    text = trim(text)
    n = split(text, words, /[ *]+/)
    if (match(text, /[{].*[}]/))
        body = substr(text, RSTART + 1, RLENGTH - 2)
    if (text ~ /^static inline/) {
        parse_prototype(substr(text, 15, index(text, "{") - 15))
        if (!(routine in published))
            die("the inline function " routine " needs a counterpart in lib/fortran")
    } else if (text ~ /^(typedef )?enum/) {
        take_enum(words[1] == "typedef" ? words[n] : "", body)
    } else if (text ~ /^typedef struct/) {
        if (body == "")
            take_handle(words[n])
        else
            take_struct(words[n], body)
    } else if (text ~ /^typedef void \*[a-z_]+$/) {
        alias[words[n]] = "void"
    } else if (text ~ /^typedef .*\)$/) {
        if (sub(/\(\*/, "", text))
            sub(/\)/, "", text)
        parse_prototype(substr(text, 9))
        callbacks[routine]
        publish(routine)
        emit_interface(1)
    } else {
        parse_prototype(text)
        # A communicator is passed by value in a form that only C knows.
        if (text !~ /MPI_Comm [a-z]/)
            emit_interface(0)
        emit_wrapper()
    }
}

# A declaration ends at a semicolon outside braces, or with the body of a function.
function take_header_line(line,    i, c) {
    for (i = 1; i <= length(line); i++) {
        c = substr(line, i, 1)
        nesting += (c == "{") - (c == "}")
        if (c != ";" || nesting > 0)
            pending = pending c
        if (nesting == 0 && (c == ";" || (c == "}" && pending ~ /^ *static/))) {
            gsub(/[ \t]+/, " ", pending)
            take_declaration(pending)
            pending = ""
        }
    }
    pending = pending " "
}

FILENAME ~ /\.f90$/ {
    if ($1 == "!each") {
        each_letters = $2
        each_ranks = NF > 2 ? $3 : 1
        block_lines = 0
    } else if ($1 == "!end") {
        block[++block_lines] = ""
        repeat_block(each_letters, each_ranks)
        each_letters = ""
    } else if (each_letters != "") {
        block[++block_lines] = $0
    } else {
        take_fortran($0)
    }
    next
}

/^#/ {
    if ($0 ~ /^#(line)? *[0-9]+ "/)
        ours = $0 ~ /include\/rankyard\/[a-z_0-9]+\.h"/
    next
}

ours { take_header_line($0) }

END {
    if (failed)
        exit 1
    if (out["types"] == "")
        die("the input declares nothing of Rankyard's")
    for (i = 1; i <= generic_count; i++)
        out["interfaces"] = out["interfaces"] INDENT "interface " generics[i] "\n" specifics[generics[i]] \
                            INDENT "end interface\n\n"
    for (i = 1; i <= frame_lines; i++)
        if (split(frame[i], w) == 2 && w[1] == "!insert")
            printf "%s", out[w[2]]
        else
            print frame[i]
}

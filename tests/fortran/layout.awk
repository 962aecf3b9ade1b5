# Reads readelf's dump of the header's debugging information, and prints Fortran statements that compare the
# module with it: each constant's value, each struct's size and default, and each member's offset and size.
function flush() {
    if (tag ~ /enumerator/ && name ~ /^RY_/)
        print "call same('" name "', int(" name "), " value ")"
    if (level == 1) {
        if (struct != "")
            print "end block"
        struct = tag ~ /structure_type/ && name ~ /^ry_/ && bytes != "" ? name : ""
        if (struct != "") {
            # Saved, so that the padding in a member is 0 too.
            print "block\ntype(" struct "), save, target :: s"
            print "call same('" struct "', storage_size(s) / 8, " bytes ")"
            struct_bytes = bytes
        }
    }
    if (tag ~ /member/ && struct != "") {
        print "call same('" struct "%" name "', distance(c_loc(s), c_loc(s%" name ")), " offset ")"
        if (name == "size")
            print "call same('default of " struct "', int(s%size), " struct_bytes ")"
        print "call same('default of " struct "%" name "', count(transfer(s%" name ", [0_c_int8_t]) /= 0), &"
        print(name == "size" ? "count(transfer(" struct_bytes ", [0_c_int8_t]) /= 0))" : "0)")
        print "call same('size of " struct "%" name "', size(transfer(s%" name ", [0_c_int8_t])), &"
        print size_of(type) ")"
    }
}

function size_of(id) {
    return id in sizes ? sizes[id] : id in counts ? counts[id] * size_of(types[id]) : size_of(types[id])
}

# The dump is read twice, first for the sizes of the types.
/Abbrev Number/ {
    if (NR > FNR)
        flush()
    split($1, place, /[<>]/)
    level = place[2]
    if (level == 1)
        entry = "<0x" place[4] ">"
    tag = $NF
    name = bytes = ""
    if (level == 1 && tag ~ /pointer_type/)
        sizes[entry] = "storage_size(c_null_ptr) / 8"
}
/DW_AT_name/ { name = $NF }
/DW_AT_const_value/ { value = $NF }
/DW_AT_data_member_location/ { offset = $NF }
/DW_AT_byte_size/ && level == 1 { sizes[entry] = bytes = $NF }
/DW_AT_upper_bound/ { counts[entry] = $NF + 1 }
/DW_AT_count/ { counts[entry] = $NF }
/DW_AT_type/ {
    type = $2 == "DW_AT_type" ? $4 : $NF
    if (level == 1)
        types[entry] = type
}

END {
    if (struct != "")
        print "end block"
}

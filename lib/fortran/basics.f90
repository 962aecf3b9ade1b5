! Strings, communicators and failures.

! A C string that lasts until the program ends, for a member of a struct. Equal texts share one copy.
type(c_ptr) function ry_c_string(text)
    character(*), intent(in) :: text
    ry_c_string = kept_string(trim(text) // c_null_char)
    if (.not. c_associated(ry_c_string)) error stop 'ry_c_string: out of memory'
end function

! A copy of a C string; empty for a null pointer.
function ry_f_string(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    call copy_string(pointer, text)
end function

! A subroutine, because gfortran keeps the length of a function's string in a variable that threads share.
subroutine copy_string(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    if (c_associated(pointer)) then
        call c_f_pointer(pointer, letters, [strlen(pointer)])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    else
        text = ''
    end if
end subroutine

! Points `at` to `text` as a C string, which `letters` holds, or to nothing if it is absent.
subroutine terminate(text, letters, at)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(out) :: letters(:)
    type(c_ptr), intent(out) :: at
    at = c_null_ptr
    if (.not. present(text)) return
    allocate (letters(len_trim(text) + 1))
    letters(:) = transfer(trim(text) // c_null_char, letters)
    at = c_loc(letters)
end subroutine

type(c_ptr) function or_null(pointer)
    type(c_ptr), intent(in), optional :: pointer
    or_null = c_null_ptr
    if (present(pointer)) or_null = pointer
end function

integer(c_int) function ry_value_to_text(type, value, text) result(status)
    integer(c_int), intent(in) :: type
    type(c_ptr), intent(in) :: value
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), target :: letters(RY_VALUE_TEXT_BYTES)
    type(c_ptr) :: at ! Given c_loc(letters) as an argument, gfortran 12 passes a stray length too.
    at = c_loc(letters)
    letters = c_null_char
    status = c_ry_value_to_text(type, value, at, size(letters, kind=c_size_t))
    call copy_string(at, text)
end function

! What the member `comm` of a struct takes.
type(c_ptr) function ry_c_comm__integer(comm) result(pointer)
    integer, intent(in) :: comm
    pointer = kept_comm(int(comm, c_int), int(MPI_COMM_WORLD%MPI_VAL, c_int), int(MPI_COMM_SELF%MPI_VAL, c_int))
end function

type(c_ptr) function ry_c_comm__f08(comm) result(pointer)
    type(MPI_Comm), intent(in) :: comm
    pointer = ry_c_comm(comm%MPI_VAL)
end function

integer(c_int) function runtime_init__integer(comm, options, rt) result(status)
    integer, intent(in) :: comm
    type(ry_options), intent(in) :: options
    type(ry_runtime), intent(inout) :: rt
    status = init_on(ry_c_comm(comm), options, rt%ptr)
end function

integer(c_int) function runtime_init__plain(comm, options, rt) result(status)
    type(MPI_Comm), intent(in) :: comm
    type(ry_options), intent(in) :: options
    type(ry_runtime), intent(inout) :: rt
    status = runtime_init(comm%MPI_VAL, options, rt)
end function

subroutine ry_check(status, call, file, line)
    integer(c_int), intent(in) :: status
    character(*), intent(in), optional :: call, file
    integer(c_int), intent(in), optional :: line
    integer(c_int) :: number
    if (status == RY_OK) return
    number = 0
    if (present(line)) number = line
    call c_ry_check(status, text_or(call, 'a call'), text_or(file, 'Fortran'), number)
end subroutine

type(c_ptr) function text_or(text, otherwise)
    character(*), intent(in), optional :: text
    character(*), intent(in) :: otherwise
    if (present(text)) then
        text_or = ry_c_string(text)
    else
        text_or = ry_c_string(otherwise)
    end if
end function


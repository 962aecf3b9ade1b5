! The one-line calls on Fortran arrays, which carry their own type and extents.

!each sdcz
type(c_ptr) function address_@LETTER@(x)
    @TYPE@, target :: x(*)
    address_@LETTER@ = c_loc(x)
end function
!end
!each sdcz 4
integer(c_int) function ry_copy__from_@LETTER@@RANK@(rt, dst, src) result(status)
    type(ry_runtime), intent(in) :: rt
    type(c_ptr), intent(in) :: dst
    @TYPE@, intent(in), contiguous, target :: src(@DIMS@)
    status = ry_copy(rt, dst, address_@LETTER@(src), size(src, kind=c_size_t) * (storage_size(src) / 8))
end function

integer(c_int) function ry_copy__to_@LETTER@@RANK@(rt, dst, src) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(inout), contiguous, target :: dst(@DIMS@)
    type(c_ptr), intent(in) :: src
    status = ry_copy(rt, address_@LETTER@(dst), src, size(dst, kind=c_size_t) * (storage_size(dst) / 8))
end function
!end
!each cz 3
integer(c_int) function ry_fft__@LETTER@@RANK@(rt, sign, in, out) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: sign
    @TYPE@, intent(in), contiguous, target :: in(@DIMS@)
    @TYPE@, intent(inout), contiguous, target :: out(@DIMS@)
    status = require_shape(rt, 'ry_fft', 'out', shape(out, c_int64_t), shape(in, c_int64_t))
    if (status /= RY_OK) return
    status = ry_fft(rt, @CONSTANT@, @RANK@, shape(in, c_int64_t), sign, address_@LETTER@(in), address_@LETTER@(out))
end function

integer(c_int) function ry_fft__in_place_@LETTER@@RANK@(rt, sign, x) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: sign
    @TYPE@, intent(inout), contiguous, target :: x(@DIMS@)
    status = ry_fft(rt, @CONSTANT@, @RANK@, shape(x, c_int64_t), sign, address_@LETTER@(x), address_@LETTER@(x))
end function

integer(c_int) function ry_fft_real__forward_@LETTER@@RANK@(rt, in, out) result(status)
    type(ry_runtime), intent(in) :: rt
    real(@KIND@), intent(in), contiguous, target :: in(@DIMS@)
    @TYPE@, intent(inout), contiguous, target :: out(@DIMS@)
    status = require_shape(rt, 'ry_fft_real', 'out', shape(out, c_int64_t), halved(shape(in, c_int64_t)))
    if (status /= RY_OK) return
    status = ry_fft_real(rt, ry_type_real(@CONSTANT@), @RANK@, shape(in, c_int64_t), RY_FFT_FORWARD, &
                         address_@PART@(in), address_@LETTER@(out))
end function

integer(c_int) function ry_fft_real__backward_@LETTER@@RANK@(rt, in, out) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(in), contiguous, target :: in(@DIMS@)
    real(@KIND@), intent(inout), contiguous, target :: out(@DIMS@)
    status = require_shape(rt, 'ry_fft_real', 'in', shape(in, c_int64_t), halved(shape(out, c_int64_t)))
    if (status /= RY_OK) return
    status = ry_fft_real(rt, ry_type_real(@CONSTANT@), @RANK@, shape(out, c_int64_t), RY_FFT_BACKWARD, &
                         address_@LETTER@(in), address_@PART@(out))
end function
!end
!each sdcz
integer(c_int) function ry_gemm__@LETTER@(rt, op_a, op_b, alpha, a, b, beta, c) result(status)
    type(ry_runtime), intent(in) :: rt
    character, intent(in) :: op_a, op_b
    @TYPE@, intent(in), target :: alpha, beta
    @TYPE@, intent(in), contiguous, target :: a(:,:), b(:,:)
    @TYPE@, intent(inout), contiguous, target :: c(:,:)
    integer(c_int64_t) :: left(2), right(2)
    left = operated(op_a, size(a, 1, c_int64_t), size(a, 2, c_int64_t))
    right = operated(op_b, size(b, 1, c_int64_t), size(b, 2, c_int64_t))
    status = require_shape(rt, 'ry_gemm', 'op(b)', right, [left(2), right(2)])
    if (status == RY_OK) status = require_shape(rt, 'ry_gemm', 'c', shape(c, c_int64_t), [left(1), right(2)])
    if (status /= RY_OK) return
    status = ry_gemm(rt, @CONSTANT@, op_a, op_b, left(1), right(2), left(2), c_loc(alpha), &
                     address_@LETTER@(a), max(1_c_int64_t, size(a, 1, c_int64_t)), &
                     address_@LETTER@(b), max(1_c_int64_t, size(b, 1, c_int64_t)), c_loc(beta), &
                     address_@LETTER@(c), max(1_c_int64_t, size(c, 1, c_int64_t)))
end function
!end
!each sdcz 4
integer(c_int) function ry_sum__@LETTER@@RANK@(rt, x, result) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(in), contiguous, target :: x(@DIMS@)
    @CLASS@(c_double), intent(inout), target :: result
    status = c_ry_sum(rt%ptr, @CONSTANT@, size(x, kind=c_int64_t), address_@LETTER@(x), c_loc(result))
end function

integer(c_int) function ry_dot__@LETTER@@RANK@(rt, x, y, result) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(in), contiguous, target :: x(@DIMS@), y(@DIMS@)
    @CLASS@(c_double), intent(inout), target :: result
    status = dot_of(rt, @CONSTANT@, shape(x, c_int64_t), shape(y, c_int64_t), address_@LETTER@(x), address_@LETTER@(y), &
                    c_loc(result))
end function

integer(c_int) function ry_nrm2__@LETTER@@RANK@(rt, x, result) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(in), contiguous, target :: x(@DIMS@)
    real(c_double), intent(inout) :: result
    status = ry_nrm2(rt, @CONSTANT@, size(x, kind=c_int64_t), address_@LETTER@(x), result)
end function

integer(c_int) function ry_amax__@LETTER@@RANK@(rt, x, value, index) result(status)
    type(ry_runtime), intent(in) :: rt
    @TYPE@, intent(in), contiguous, target :: x(@DIMS@)
    real(c_double), intent(inout) :: value
    integer(c_int64_t), intent(inout) :: index
    status = ry_amax(rt, @CONSTANT@, size(x, kind=c_int64_t), address_@LETTER@(x), value, index)
end function
!end
! With a c_ptr, only `type` tells whether C will write one double or two.
integer(c_int) function ry_sum__plain(rt, type, n, x, result) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: n
    type(c_ptr), intent(in) :: x
    real(c_double), intent(inout), target :: result
    status = require_real(rt, 'ry_sum', type)
    if (status == RY_OK) status = c_ry_sum(rt%ptr, type, n, x, c_loc(result))
end function

integer(c_int) function ry_sum__complex(rt, type, n, x, result) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: n
    type(c_ptr), intent(in) :: x
    complex(c_double), intent(inout) :: result
    complex(c_double), target :: total
    total = 0
    status = c_ry_sum(rt%ptr, type, n, x, c_loc(total))
    if (status == RY_OK) result = total
end function

integer(c_int) function ry_dot__plain(rt, type, n, x, y, result) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: n
    type(c_ptr), intent(in) :: x, y
    real(c_double), intent(inout), target :: result
    status = require_real(rt, 'ry_dot', type)
    if (status == RY_OK) status = c_ry_dot(rt%ptr, type, n, x, y, c_loc(result))
end function

integer(c_int) function ry_dot__complex(rt, type, n, x, y, result) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: n
    type(c_ptr), intent(in) :: x, y
    complex(c_double), intent(inout) :: result
    complex(c_double), target :: total
    total = 0
    status = c_ry_dot(rt%ptr, type, n, x, y, c_loc(total))
    if (status == RY_OK) result = total
end function

! Every rank passes the same type, so all refuse it alike.
integer(c_int) function require_real(rt, call, type) result(status)
    type(ry_runtime), intent(in) :: rt
    character(*), intent(in) :: call
    integer(c_int), intent(in) :: type
    status = RY_OK
    if (ry_type_is_complex(type)) status = ry_refuse(rt, call, 'a complex type needs a complex result')
end function

integer(c_int) function require_shape(rt, call, name, found, needed) result(status)
    type(ry_runtime), intent(in) :: rt
    character(*), intent(in) :: call, name
    integer(c_int64_t), intent(in) :: found(:), needed(:)
    character(100) :: found_text, needed_text
    status = RY_OK
    if (all(found == needed)) return
    write (found_text, '(*(i0, :, " x "))') found
    write (needed_text, '(*(i0, :, " x "))') needed
    status = ry_refuse(rt, call, name // ' is ' // trim(found_text) // '; it must be ' // needed_text)
end function

! A rank whose shapes differ joins in with a bad count, so that the others fail with it and do not wait.
integer(c_int) function dot_of(rt, type, x_shape, y_shape, x, y, result) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: x_shape(:), y_shape(:)
    type(c_ptr), intent(in) :: x, y, result
    logical :: alike
    alike = all(x_shape == y_shape)
    status = c_ry_dot(rt%ptr, type, merge(product(x_shape), -1_c_int64_t, alike), x, y, result)
    if (.not. alike) status = require_shape(rt, 'ry_dot', 'y', y_shape, x_shape)
end function

pure function halved(extents)
    integer(c_int64_t), intent(in) :: extents(:)
    integer(c_int64_t) :: halved(size(extents))
    halved = extents
    if (extents(1) > 0) halved(1) = extents(1) / 2 + 1
end function

pure function operated(op, rows, columns)
    character, intent(in) :: op
    integer(c_int64_t), intent(in) :: rows, columns
    integer(c_int64_t) :: operated(2)
    operated = merge([columns, rows], [rows, columns], any(op == ['T', 't', 'C', 'c']))
end function


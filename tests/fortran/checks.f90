! What the Fortran tests share: cases reported in cmocka's words, assertions, random data and a direct transform.
module checks
    use, intrinsic :: iso_c_binding
    use rankyard
    implicit none
    integer, parameter :: dp = c_double, sp = c_float, i8 = c_int64_t
    real(dp), parameter :: pi = acos(-1.0_dp)
    type(ry_runtime) :: rt
    integer :: rank, ranks

    abstract interface
        subroutine test_case()
        end subroutine
    end interface

contains

    subroutine run(name, body)
        character(*), intent(in) :: name
        procedure(test_case) :: body
        if (rank == 0) print '(2a)', '[ RUN      ] ', name
        call body()
        if (rank == 0) print '(2a)', '[       OK ] ', name
    end subroutine

    subroutine assert(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print '(4a)', 'failed: ', what, '; the last message is: ', ry_error_message()
        error stop 1
    end subroutine

    subroutine assert_refused(status, cause)
        integer(c_int), intent(in) :: status
        character(*), intent(in) :: cause
        call assert(status == RY_ERR_ARGUMENT, 'refusal of ' // cause)
        call assert(index(ry_error_message(), cause) > 0, 'message with ' // cause)
    end subroutine

    ! The same on every rank.
    function random_grid(n1, n2, n3) result(x)
        integer, intent(in) :: n1, n2, n3
        complex(dp) :: x(n1, n2, n3)
        real(dp) :: parts(n1, n2, n3, 2)
        integer :: length, i
        call random_seed(size=length)
        call random_seed(put=[(n1 + 31 * n2 + 977 * n3 + i, i = 1, length)])
        call random_number(parts)
        x = cmplx(parts(:,:,:,1) - 0.5_dp, parts(:,:,:,2) - 0.5_dp, dp)
    end function

    ! The offsets from the first element of element number `place`, counted from 0.
    pure function offsets(place, extents)
        integer, intent(in) :: place, extents(3)
        integer :: offsets(3)
        offsets = mod(place / [1, extents(1), extents(1) * extents(2)], extents)
    end function

    function direct_transform(x) result(y)
        complex(dp), intent(in) :: x(:,:,:)
        complex(dp) :: y(size(x, 1), size(x, 2), size(x, 3))
        integer :: p, q, j(3), k(3)
        y = 0
        do p = 0, size(x) - 1
            k = offsets(p, shape(x))
            do q = 0, size(x) - 1
                j = offsets(q, shape(x))
                y(k(1) + 1, k(2) + 1, k(3) + 1) = y(k(1) + 1, k(2) + 1, k(3) + 1) + x(j(1) + 1, j(2) + 1, j(3) + 1) * &
                                                  exp(cmplx(0, -2 * pi * sum(real(j * k, dp) / shape(x)), dp))
            end do
        end do
    end function

    elemental logical function near(a, b)
        complex(dp), intent(in) :: a, b
        near = abs(a - b) < 1e-12_dp
    end function
end module

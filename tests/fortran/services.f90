! Strings, communicators, products and reductions.
module services
    use checks
    use mpi_f08
    implicit none

contains

    subroutine strings()
        character(20) :: padded
        character(:), allocatable :: text
        type(ry_option_help), pointer :: help
        type(ry_machine) :: machine
        real(dp), target :: value
        integer(c_int) :: found
        padded = ry_type_name(RY_CF32, .false.)
        call ry_check(ry_type_from_name(padded, found))
        call assert(found == RY_CF32, 'a padded name')
        call assert_refused(ry_type_from_name('quaternion', found), 'quaternion')
        call assert(ry_status_name(RY_ERR_MPI) // '.' == 'RY_ERR_MPI.', 'a result of the exact length')
        call assert(len(ry_reduce_catalogue(-1)) == 0, 'NULL is empty')
        call assert(len(ry_conv_describe(ry_conv())) == 0, 'an empty string')
        call ry_check(ry_value_from_text(RY_F64, '0.25', c_loc(value)))
        call ry_check(ry_value_to_text(RY_F64, c_loc(value), text))
        call assert(text == '0.25', 'text out')
        call assert(c_associated(ry_c_string('same'), ry_c_string('same  ')), 'equal texts share a copy')
        help => ry_option_describe(0)
        call assert(index(ry_f_string(help%variable), 'RANKYARD_') == 1, 'a struct result')
        call assert(.not. associated(ry_option_describe(-1)), 'a null struct result')
        call ry_check(ry_machine_create(machine=machine))
        call assert(ry_machine_count(machine) > 0, 'an absent string is NULL')
        call ry_machine_destroy(machine)
        call assert_refused(ry_refuse(ry_runtime(), 'mine', '100%s'), 'mine: 100%s')
    end subroutine

    ! The sum of the ranks of this rank's parity, which `half` holds.
    real(dp) function split_by_parity(half)
        type(MPI_Comm), intent(out) :: half
        integer :: r
        call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), 0, half)
        split_by_parity = sum([(r + 1, r = mod(rank, 2), ranks - 1, 2)])
    end function

    subroutine communicators()
        type(MPI_Comm) :: half
        type(ry_runtime) :: parts(2)
        real(dp) :: expected, total
        integer :: i
        expected = split_by_parity(half)
        call ry_check(runtime_init(half, ry_options(backend=RY_BACKEND_CPU), parts(1)))
        call ry_check(runtime_init(half%MPI_VAL, ry_options(backend=RY_BACKEND_CPU), parts(2)))
        do i = 1, 2
            call ry_check(ry_sum(parts(i), [real(rank + 1, dp)], total))
            call assert(abs(total - expected) <= 0, 'a sum over half of the ranks')
            call ry_check(runtime_finalize(parts(i)))
        end do
        call MPI_Comm_free(half)
        call assert_refused(runtime_init(half, ry_options(), parts(1)), 'MPI_COMM_NULL')
    end subroutine

    subroutine communicator_in_a_struct()
        type(MPI_Comm) :: half
        type(ry_stripes_config) :: config
        type(ry_stripes) :: plan
        real(dp), target :: a, one, zero, c
        real(dp) :: expected
        expected = split_by_parity(half)
        a = rank + 1
        one = 1
        zero = 0
        config = ry_stripes_config(type=RY_F64, kind=RY_STRIPES_INNER, op='T', m=1, n=1, rows=1)
        config%a%space = RY_HOST
        config%b%space = RY_HOST
        config%c%space = RY_HOST
        config%comm = ry_c_comm(half)
        call assert(c_associated(config%comm, ry_c_comm(half%MPI_VAL)), 'both kinds of handle')
        call ry_check(ry_stripes_create(rt, config, plan))
        call ry_check(ry_stripes_run(plan, ry_stripes_args(alpha=c_loc(one), beta=c_loc(zero), a=c_loc(a), &
                                                           b=c_loc(one), c=c_loc(c))))
        call assert(abs(c - expected) <= 0, 'a product over half of the ranks')
        call ry_stripes_destroy(plan)
        call MPI_Comm_free(half)
    end subroutine

    subroutine products()
        complex(dp) :: a(5, 3), b(5, 4), c(3, 4), expected(3, 4)
        complex(dp), parameter :: alpha = (2, -1), beta = (0.5_dp, 3)
        real(sp) :: d(5, 5)
        a = reshape(random_grid(5, 3, 1), shape(a))
        b = reshape(random_grid(5, 4, 1), shape(b))
        c = reshape(random_grid(3, 4, 1), shape(c))
        expected = alpha * matmul(conjg(transpose(a)), b) + beta * c
        call ry_check(ry_gemm(rt, 'c', 'N', alpha, a, b, beta, c))
        call assert(all(near(c, expected)), 'complex')
        call ry_check(ry_gemm(rt, 'N', 't', 1.0_sp, real(real(a), sp), real(real(b(:, :3)), sp), 0.0_sp, d))
        call assert(all(abs(d - matmul(real(a), transpose(real(b(:, :3))))) < 1e-5_dp), 'real')
        call assert_refused(ry_gemm(rt, 'N', 'N', alpha, a, b, beta, c), 'op(b) is 5 x 4; it must be 3 x 4')
        call assert_refused(ry_gemm(rt, 'T', 'N', alpha, a, b, beta, c(:, :2)), 'c is 3 x 2; it must be 3 x 4')
        call assert(all(near(c, expected)), 'a refusal writes nothing')
    end subroutine

    subroutine product_plan()
        real(dp), target :: a(3, 2), b(2, 4), d(3, 4), one, zero
        character(:), allocatable :: ran
        type(ry_gemm_plan) :: plan
        a = reshape(real(random_grid(3, 2, 1)), shape(a))
        b = reshape(real(random_grid(2, 4, 1)), shape(b))
        d = 0
        one = 1
        zero = 0
        call ry_check(ry_gemm_create(rt, ry_gemm_config(type=RY_F64, m=3, n=4, k=2, space=RY_HOST), plan))
        call ry_check(ry_gemm_run(plan, ry_gemm_args(alpha=c_loc(one), beta=c_loc(zero), a=c_loc(a), b=c_loc(b), &
                                                     c=c_loc(d), d=c_loc(d))))
        call assert(all(abs(d - matmul(a, b)) < 1e-14_dp), 'product')
        call ry_check(ry_gemm_ran(plan, ran))
        call assert(len_trim(ran) > 0, 'the name of what ran')
        call ry_gemm_destroy(plan)
    end subroutine

    subroutine reductions()
        complex(dp) :: x(4, 3, 2), y(4, 3, 2), total
        real(dp) :: value
        integer(i8) :: place
        integer(c_int) :: status
        x = random_grid(4, 3, 2)
        y = reshape(random_grid(2, 3, 4), shape(y))
        call ry_check(ry_dot(rt, x, y, total))
        call assert(near(total, ranks * sum(conjg(x) * y)), 'dot')
        call ry_check(ry_sum(rt, x(2, :, 1), total))
        call assert(near(total, ranks * sum(x(2, :, 1))), 'sum of a section')
        call ry_check(ry_nrm2(rt, real(real(x), sp), value))
        call assert(abs(value - sqrt(real(ranks, dp)) * norm2(real(x))) < 1e-6_dp, 'norm')
        call ry_check(ry_amax(rt, aimag(x), value, place))
        call assert(abs(value - maxval(abs(aimag(x)))) <= 0, 'largest')
        call assert(place + 1 == maxloc(abs([aimag(x)]), 1), 'its offset')
        status = ry_dot(rt, x, y(:, :, :merge(1, 2, rank == 0)), total)
        call assert(status /= RY_OK, "one rank's bad shape fails on all")
        if (rank == 0) call assert_refused(status, 'y is 4 x 3 x 1; it must be 4 x 3 x 2')
    end subroutine

    subroutine reduction_plan()
        real(dp), target :: x(9), squares
        type(c_ptr), target :: vectors(1)
        type(ry_reduce_config) :: config
        type(ry_reduce) :: plan
        x = [real(random_grid(9, 1, 1))]
        vectors(1) = c_loc(x)
        config = ry_reduce_config(type=RY_F64, n=size(x), space=RY_HOST, local=.true.)
        config%program = ry_c_string('s = sum(abs2(x))')
        config%vectors = ry_c_string('x')
        call ry_check(ry_reduce_create(rt, config, plan))
        call ry_check(ry_reduce_run(plan, ry_reduce_args(vectors=c_loc(vectors), results=c_loc(squares))))
        call assert(abs(squares - sum(x**2)) < 1e-14_dp, 'sum of squares')
        call ry_reduce_destroy(plan)
    end subroutine
end module

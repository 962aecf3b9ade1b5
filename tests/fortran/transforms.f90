! Transforms and convolutions against direct sums, with every extent different so that a wrong order shows.
module transforms
    use checks
    implicit none

contains

    subroutine complex_arrays()
        complex(dp) :: x(6, 5, 4), y(6, 5, 4), plane(6, 5, 1)
        complex(sp) :: single(6, 5)
        x = random_grid(6, 5, 4)
        y = 0
        call ry_check(ry_fft(rt, RY_FFT_FORWARD, x, y))
        call assert(all(near(y, direct_transform(x))), 'forward')
        call ry_check(ry_fft(rt, RY_FFT_BACKWARD, y))
        call assert(all(near(y / size(x), x)), 'backward in place')
        call ry_check(ry_fft(rt, RY_FFT_FORWARD, y(2:2, :, 3)))
        call assert(all(near(y(2:2, :, 3:3) / size(x), direct_transform(x(2:2, :, 3:3)))), 'a strided section')
        single = cmplx(x(:,:,1), kind=sp)
        plane = direct_transform(x(:,:,1:1))
        call ry_check(ry_fft(rt, RY_FFT_FORWARD, single))
        call assert(all(abs(single - plane(:,:,1)) < 1e-5_dp), 'single precision')
        call ry_check(ry_fft(rt, RY_FFT_FORWARD, y(:, 1:0, :)))
        call assert_refused(ry_fft(rt, RY_FFT_FORWARD, x, y(:, :4, :)), 'out is 6 x 4 x 4; it must be 6 x 5 x 4')
    end subroutine

    subroutine real_arrays()
        real(dp) :: x(7, 4, 3), back(7, 4, 3)
        complex(dp) :: half(4, 4, 3), whole(7, 4, 3)
        x = real(random_grid(7, 4, 3))
        whole = direct_transform(cmplx(x, kind=dp))
        call ry_check(ry_fft_real(rt, x, half))
        call assert(all(near(half, whole(:4, :, :))), 'the first axis is halved')
        call ry_check(ry_fft_real(rt, half, back))
        call assert(all(abs(back / size(x) - x) < 1e-13_dp), 'backward')
        call assert_refused(ry_fft_real(rt, x, whole), 'it must be 4 x 4 x 3')
        call assert_refused(ry_fft_real(rt, whole, back), 'in is 7 x 4 x 3')
    end subroutine

    subroutine device_pointers()
        complex(dp) :: x(6, 5, 4), y(6, 5, 4), total
        complex(dp), pointer, contiguous :: view(:,:,:)
        real(dp) :: too_small
        type(c_ptr) :: device
        x = random_grid(6, 5, 4)
        call ry_check(ry_alloc(rt, c_sizeof(x), device))
        call ry_check(ry_copy(rt, device, x))
        call ry_check(ry_sum(rt, RY_CF64, size(x, kind=i8), device, total))
        call assert(near(total, ranks * sum(x)), 'sum')
        call ry_check(ry_dot(rt, RY_CF64, size(x, kind=i8), device, device, total))
        call assert(near(total, ranks * sum(conjg(x) * x)), 'dot')
        call assert_refused(ry_sum(rt, RY_CF64, 1_i8, device, too_small), 'needs a complex result')
        call ry_check(ry_fft(rt, RY_CF64, 3, shape(x, i8), RY_FFT_FORWARD, device, device))
        call ry_check(ry_copy(rt, y, device))
        call assert(all(near(y, direct_transform(x))), 'forward')
        call c_f_pointer(device, view, shape(x))
        call ry_check(ry_fft(rt, RY_FFT_BACKWARD, view))
        call ry_check(ry_copy(rt, y, device))
        call assert(all(near(y / size(x), x)), 'backward through an array pointer')
        call assert_refused(ry_fft(rt, RY_CF64, 4, shape(x, i8), RY_FFT_FORWARD, device, device), 'ndims')
        call ry_check(ry_free(rt, device))
    end subroutine

    subroutine batched_plan_with_padding()
        complex(dp), target :: x(8, 5, 6), y(6, 5, 6)
        type(ry_fft_config) :: config
        type(ry_fft_plan) :: plan
        integer :: b
        x = random_grid(8, 5, 6)
        config = ry_fft_config(type=RY_CF64, space=RY_HOST, ndims=2, extents=[6, 5, 0], batch_levels=2, batch=[2, 3])
        config%grid = ry_fft_layout(strides=[1, 8, 0], batch_strides=[40, 80])
        call ry_check(ry_fft_create(rt, config, plan))
        call ry_check(ry_fft_run(plan, RY_FFT_FORWARD, c_loc(x), c_loc(y)))
        do b = 1, 6
            call assert(all(near(y(:,:,b:b), direct_transform(x(:6, :, b:b)))), 'a member of the batch')
        end do
        call ry_fft_destroy(plan)
        call assert(.not. c_associated(plan%ptr), 'a destroyed plan is null')
    end subroutine

    subroutine distributed_plan_with_ghosts()
        real(dp) :: x(8, 5, 3)
        complex(dp) :: whole(8, 5, 3)
        real(dp), allocatable, target :: mine(:,:,:)
        complex(dp), allocatable, target :: modes(:,:,:)
        type(ry_dist_fft_config) :: config
        type(ry_dist_fft) :: plan
        x = real(random_grid(8, 5, 3))
        whole = direct_transform(cmplx(x, kind=dp))
        config = ry_dist_fft_config(type=RY_F64, extents=shape(x), space=RY_HOST)
        call ry_check(ry_dist_fft_suggest(config, RY_SPECTRUM_TRANSPOSED, rank, ranks))
        config%grid = ry_box(extents=shape(x))
        call ry_check(ry_box_split(config%grid, 2, rank, ranks))
        config%grid_ghosts = ry_ghosts(before=[1, 0, 0], after=[2, 0, 0])
        call ry_check(ry_dist_fft_create(rt, config, plan))
        associate (s => config%grid%start, n => config%grid%extents, t => config%spectrum%start, &
                   m => config%spectrum%extents)
            allocate (mine(0:10, n(2), 3), modes(m(1), m(2), m(3)))
            call assert(ry_box_points(config%grid) == 24 * n(2), 'points')
            mine(1:8, :, :) = x(:, s(2) + 1:s(2) + n(2), :)
            call ry_check(ry_dist_fft_run(plan, RY_FFT_FORWARD, c_loc(mine), c_loc(modes)))
            call assert(all(near(modes, whole(t(1) + 1:t(1) + m(1), t(2) + 1:t(2) + m(2), t(3) + 1:t(3) + m(3)))), 'modes')
        end associate
        call ry_dist_fft_destroy(plan)
        call assert_refused(ry_box_split(config%grid, 0, 0, 1), 'axis must be 1, 2 or 3')
        config%spectrum%start = [0, 1, 0]
        call assert(all(ry_dist_fft_wavenumber(config, 2, [0, 1, 2, 3]) == [1, 2, -2, -1]), 'wavenumbers')
        config%modes(2) = 4
        call assert(all(ry_dist_fft_wavenumber(config, 2, [0, 1, 2]) == [1, 2, -1]), 'kept wavenumbers')
    end subroutine

    subroutine weight(at, context, value) bind(c)
        integer(i8), intent(in) :: at(*)
        type(c_ptr), value :: context
        real(dp), intent(out) :: value(*)
        real(dp), pointer :: kernel(:,:)
        call c_f_pointer(context, kernel, [3, 2])
        value(1) = 0
        if (abs(at(1)) <= 1 .and. at(2) >= 0 .and. at(2) <= 1) value(1) = kernel(at(1) + 2, at(2) + 1)
    end subroutine

    ! The first axis is periodic and the second open.
    subroutine convolution()
        real(dp), target :: x(7, 4), y(7, 4), kernel(-1:1, 0:1)
        real(dp) :: expected(7, 4)
        type(ry_conv) :: plan
        type(ry_conv_info) :: info
        type(ry_conv_multiplier) :: forms(2)
        integer :: i, j
        x = reshape(real(random_grid(7, 4, 1)), shape(x))
        kernel = reshape(real(random_grid(3, 2, 1)), shape(kernel))
        expected = 0
        do j = 0, 1
            do i = -1, 1
                expected = expected + kernel(i, j) * eoshift(cshift(x, -i, 1), -j, dim=2)
            end do
        end do
        call ry_check(ry_conv_create(rt, ry_conv_config(type=RY_F64, ndims=2, extents=[7, 4, 0], space=RY_HOST, &
                      boundaries=[RY_PERIODIC, RY_OPEN, RY_PERIODIC], lengths=[0, 10, 0], form=RY_CONV_KERNEL), plan))
        call ry_check(ry_conv_query(plan, info))
        call assert(all(info%lengths(:2) == [7, 10]) .and. all(info%modes(:2) == [4, 10]), 'lengths and modes')
        forms = ry_conv_multiplier(type=RY_F64)
        forms(1)%array = c_loc(kernel)
        forms(1)%extents(:2) = shape(kernel)
        forms(1)%origin(:2) = [1, 0]
        forms(2)%function = c_funloc(weight)
        forms(2)%context = c_loc(kernel)
        do i = 1, 2
            y = 0
            call ry_check(ry_conv_set_multiplier(plan, forms(i)))
            call ry_check(ry_conv_run(plan, c_loc(x), c_loc(y)))
            call assert(all(abs(y - expected) < 1e-13_dp), 'convolution')
        end do
        call ry_conv_destroy(plan)
    end subroutine
end module

! The calls that have axes. Fortran lists the fastest first and C lists it last, so they are reversed on the way.

! Where each entry of a list of `length` comes from when its first `used` are reversed. C refuses a bad `used`.
pure function reversal(used, length) result(order)
    integer(c_int), intent(in) :: used
    integer, intent(in) :: length
    integer :: order(length), i
    order = [(i, i = 1, length)]
    if (used >= 1 .and. used <= length) order(:used) = order(used:1:-1)
end function

pure type(ry_box) function reversed_box(box, order)
    type(ry_box), intent(in) :: box
    integer, intent(in) :: order(3)
    reversed_box = ry_box(box%start(order), box%extents(order))
end function

pure type(ry_ghosts) function reversed_ghosts(ghosts, order)
    type(ry_ghosts), intent(in) :: ghosts
    integer, intent(in) :: order(3)
    reversed_ghosts = ry_ghosts(ghosts%before(order), ghosts%after(order))
end function

pure function reversed_extents(extents, ndims) result(c)
    integer(c_int64_t), intent(in) :: extents(*)
    integer(c_int), intent(in) :: ndims
    integer(c_int64_t) :: c(3)
    c = 0
    if (ndims >= 1 .and. ndims <= 3) c(:ndims) = extents(ndims:1:-1)
end function

pure type(ry_fft_config) function reversed_fft(config) result(c)
    type(ry_fft_config), intent(in) :: config
    integer :: axes(3), levels(2)
    axes = reversal(config%ndims, 3)
    levels = reversal(config%batch_levels, 2)
    c = config
    c%extents = config%extents(axes)
    c%modes = config%modes(axes)
    c%batch = config%batch(levels)
    c%grid = ry_fft_layout(config%grid%strides(axes), config%grid%batch_strides(levels))
    c%spectrum = ry_fft_layout(config%spectrum%strides(axes), config%spectrum%batch_strides(levels))
end function

pure type(ry_dist_fft_config) function reversed_dist_fft(config) result(c)
    type(ry_dist_fft_config), intent(in) :: config
    integer :: axes(3)
    axes = reversal(merge(3_c_int, config%ndims, config%ndims == 0), 3)
    c = config
    c%extents = config%extents(axes)
    c%modes = config%modes(axes)
    c%grid = reversed_box(config%grid, axes)
    c%spectrum = reversed_box(config%spectrum, axes)
    c%grid_ghosts = reversed_ghosts(config%grid_ghosts, axes)
    c%spectrum_ghosts = reversed_ghosts(config%spectrum_ghosts, axes)
end function

integer(c_int) function ry_box_split(box, axis, part, parts) result(status)
    type(ry_box), intent(inout), target :: box
    integer(c_int), intent(in) :: axis, part, parts
    if (axis >= 1 .and. axis <= 3) then
        status = c_ry_box_split(c_loc(box), axis - 1, part, parts)
    else
        status = ry_refuse(ry_runtime(), 'ry_box_split', 'axis must be 1, 2 or 3')
    end if
end function

pure integer(c_int64_t) function ry_box_points(box) result(points)
    type(ry_box), intent(in) :: box
    points = 0
    if (all(box%extents /= 0)) points = product(box%extents)
end function

elemental integer(c_int64_t) function ry_dist_fft_wavenumber__plain(config, axis, index) result(k)
    type(ry_dist_fft_config), intent(in) :: config
    integer(c_int), intent(in) :: axis
    integer(c_int64_t), intent(in) :: index
    integer(c_int64_t) :: n
    n = merge(config%modes(axis), config%extents(axis), config%modes(axis) /= 0)
    k = config%spectrum%start(axis) + index
    if (k > n / 2) k = k - n
end function

elemental integer(c_int64_t) function ry_dist_fft_wavenumber__int(config, axis, index) result(k)
    type(ry_dist_fft_config), intent(in) :: config
    integer(c_int), intent(in) :: axis, index
    k = ry_dist_fft_wavenumber__plain(config, axis, int(index, c_int64_t))
end function

integer(c_int) function ry_fft__plain(rt, type, ndims, extents, sign, in, out) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type, ndims, sign
    integer(c_int64_t), intent(in) :: extents(*)
    type(c_ptr), intent(in) :: in, out
    integer(c_int64_t), target :: c(3)
    c = reversed_extents(extents, ndims)
    status = c_ry_fft(rt%ptr, type, ndims, c_loc(c), sign, in, out)
end function

integer(c_int) function ry_fft_real__plain(rt, type, ndims, extents, sign, in, out) result(status)
    type(ry_runtime), intent(in) :: rt
    integer(c_int), intent(in) :: type, ndims, sign
    integer(c_int64_t), intent(in) :: extents(*)
    type(c_ptr), intent(in) :: in, out
    integer(c_int64_t), target :: c(3)
    c = reversed_extents(extents, ndims)
    status = c_ry_fft_real(rt%ptr, type, ndims, c_loc(c), sign, in, out)
end function

integer(c_int) function ry_fft_scratch(rt, config, bytes) result(status)
    type(ry_runtime), intent(in) :: rt
    type(ry_fft_config), intent(in) :: config
    integer(c_size_t), intent(inout), target :: bytes
    type(ry_fft_config), target :: c
    c = reversed_fft(config)
    status = c_ry_fft_scratch(rt%ptr, c_loc(c), c_loc(bytes))
end function

integer(c_int) function ry_fft_create(rt, config, plan) result(status)
    type(ry_runtime), intent(in) :: rt
    type(ry_fft_config), intent(in) :: config
    type(ry_fft_plan), intent(inout), target :: plan
    type(ry_fft_config), target :: c
    c = reversed_fft(config)
    status = c_ry_fft_create(rt%ptr, c_loc(c), c_loc(plan%ptr))
end function

integer(c_int) function ry_dist_fft_suggest(config, order, rank, ranks) result(status)
    type(ry_dist_fft_config), intent(inout) :: config
    integer(c_int), intent(in) :: order, rank, ranks
    type(ry_dist_fft_config), target :: c
    c = reversed_dist_fft(config)
    status = c_ry_dist_fft_suggest(c_loc(c), order, rank, ranks)
    config = reversed_dist_fft(c)
end function

integer(c_int) function ry_dist_fft_scratch_bytes(rt, config, bytes) result(status)
    type(ry_runtime), intent(in) :: rt
    type(ry_dist_fft_config), intent(in) :: config
    integer(c_int64_t), intent(inout), target :: bytes
    type(ry_dist_fft_config), target :: c
    c = reversed_dist_fft(config)
    status = c_ry_dist_fft_scratch_bytes(rt%ptr, c_loc(c), c_loc(bytes))
end function

integer(c_int) function ry_dist_fft_create(rt, config, plan) result(status)
    type(ry_runtime), intent(in) :: rt
    type(ry_dist_fft_config), intent(in) :: config
    type(ry_dist_fft), intent(inout), target :: plan
    type(ry_dist_fft_config), target :: c
    c = reversed_dist_fft(config)
    status = c_ry_dist_fft_create(rt%ptr, c_loc(c), c_loc(plan%ptr))
end function

integer(c_int) function ry_conv_create(rt, config, plan) result(status)
    type(ry_runtime), intent(in) :: rt
    type(ry_conv_config), intent(in) :: config
    type(ry_conv), intent(inout), target :: plan
    type(ry_conv_config), target :: c
    integer :: axes(3)
    axes = reversal(config%ndims, 3)
    c = config
    c%extents = config%extents(axes)
    c%boundaries = config%boundaries(axes)
    c%lengths = config%lengths(axes)
    c%box = reversed_box(config%box, axes)
    c%ghosts = reversed_ghosts(config%ghosts, axes)
    status = c_ry_conv_create(rt%ptr, c_loc(c), c_loc(plan%ptr))
    if (status == RY_OK) plan%ndims = config%ndims
end function

integer(c_int) function ry_conv_query(plan, info) result(status)
    type(ry_conv), intent(in) :: plan
    type(ry_conv_info), intent(inout), target :: info
    status = c_ry_conv_query(plan%ptr, c_loc(info))
    if (status /= RY_OK) return
    info%lengths = info%lengths(reversal(plan%ndims, 3))
    info%modes = info%modes(reversal(plan%ndims, 3))
end function

integer(c_int) function ry_conv_set_multiplier(plan, multiplier) result(status)
    type(ry_conv), intent(in) :: plan
    type(ry_conv_multiplier), intent(in) :: multiplier
    type(ry_conv_multiplier), target :: c
    type(user_multiplier), target :: user
    integer :: axes(3)
    axes = reversal(plan%ndims, 3)
    c = multiplier
    c%extents = multiplier%extents(axes)
    c%origin = multiplier%origin(axes)
    c%box = reversed_box(multiplier%box, axes)
    if (c_associated(multiplier%function)) then
        user = user_multiplier(multiplier%function, multiplier%context, plan%ndims)
        c%function = c_funloc(call_reversed)
        c%context = c_loc(user)
    end if
    status = c_ry_conv_set_multiplier(plan%ptr, c_loc(c))
end function

subroutine call_reversed(at, context, value) bind(c, name='ry_fortran_multiplier')
    integer(c_int64_t), intent(in) :: at(*)
    type(c_ptr), value :: context
    real(c_double), intent(out) :: value(*)
    type(user_multiplier), pointer :: user
    procedure(ry_conv_function), pointer :: function
    call c_f_pointer(context, user)
    call c_f_procpointer(user%function, function)
    call function(reversed_extents(at, user%ndims), user%context, value)
end subroutine


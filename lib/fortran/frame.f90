! Rankyard for Fortran 2008; see fortran.md. generate.awk makes rankyard.f90 from the C headers and lib/fortran.
module rankyard
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm, MPI_COMM_SELF, MPI_COMM_WORLD
    implicit none
    private

    !insert public

    !insert types
    ! The number of axes is needed to reverse those of a multiplier.
    type :: ry_conv
        type(c_ptr) :: ptr = c_null_ptr
        integer(c_int) :: ndims = 0
    end type

    ! The context of call_reversed.
    type :: user_multiplier
        type(c_funptr) :: function
        type(c_ptr) :: context
        integer(c_int) :: ndims
    end type

    !insert interfaces
    ! In glue.c, and the C library.
    interface
        type(c_ptr) function kept_comm(handle, world, self) bind(c, name='ry_fortran_comm')
            import
            integer(c_int), value :: handle, world, self
        end function

        type(c_ptr) function kept_string(text) bind(c, name='ry_fortran_string')
            import
            character(kind=c_char), intent(in) :: text(*)
        end function

        integer(c_int) function init_on(comm, options, rt) bind(c, name='ry_fortran_init')
            import
            type(c_ptr), value :: comm
            type(ry_options), intent(in) :: options
            type(c_ptr), intent(inout) :: rt
        end function

        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    !insert procedures
end module

! The module rankyard as a program uses it, on both back ends.
program mpi_module
    use mpi_f08
    use services
    use transforms
    implicit none
    integer(c_int) :: status

    ! Before MPI_Init, when a handle cannot be converted yet.
    call ry_check(runtime_init(MPI_COMM_WORLD, ry_options(backend=RY_BACKEND_CPU), rt))
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call run('strings', strings)
    call run('communicators', communicators)
    call run_services()

    status = runtime_init(MPI_COMM_WORLD%MPI_VAL, ry_options(backend=RY_BACKEND_CUDA), rt)
    if (status == RY_ERR_UNSUPPORTED) then
        if (rank == 0) print '(2a)', 'SKIPPED 11 cases of the Fortran module on cuda: ', ry_error_message()
    else
        call ry_check(status)
        call run_services()
    end if
    call MPI_Finalize()

contains

    subroutine run_services()
        complex(dp) :: probe(1)
        call run('products', products)
        call run('product_plan', product_plan)
        call run('reductions', reductions)
        call run('reduction_plan', reduction_plan)
        call run('communicator_in_a_struct', communicator_in_a_struct)
        probe = 0
        if (ry_fft(rt, RY_FFT_FORWARD, probe) == RY_ERR_UNSUPPORTED) then
            if (rank == 0) print '(2a)', 'SKIPPED 6 cases of Fortran transforms: ', ry_error_message()
        else
            call run('complex_arrays', complex_arrays)
            call run('real_arrays', real_arrays)
            call run('device_pointers', device_pointers)
            call run('batched_plan_with_padding', batched_plan_with_padding)
            call run('distributed_plan_with_ghosts', distributed_plan_with_ghosts)
            call run('convolution', convolution)
        end if
        call ry_check(runtime_finalize(rt))
    end subroutine
end program

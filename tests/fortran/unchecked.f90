! A program that asks for no status, and makes a mistake on one rank.
program unchecked
    use mpi_f08
    use cairn
    implicit none

    type(cairn_context) :: context
    type(cairn_state) :: state
    real, allocatable, target :: u(:)
    integer :: rank

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call cairn_init(MPI_COMM_WORLD, context)
    if (rank == 0) allocate (u(4), source=0.0)
    call cairn_state_new(state)
    call cairn_add(state, 'u', u)
    call cairn_save(context, state, 'checkpoint')
    print '(a)', 'went on'
    call MPI_Finalize()
end program

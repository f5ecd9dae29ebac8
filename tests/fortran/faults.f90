! Each way in which an add can be wrong. One rank makes the mistake, and all must hear of it.
program faults
    use mpi_f08
    use cairn
    use checks
    implicit none

    type(cairn_context) :: context
    type(cairn_state) :: state
    real, target :: u(0:5, 0:3), scalar
    real, allocatable, target :: never(:)
    real, pointer :: nowhere(:) => null()
    integer :: rank, status

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call cairn_init(MPI_COMM_WORLD, context, 'colour=blue', status)
    call check_failure(status, CAIRN_ERR_ARGUMENT, 'colour')
    call cairn_init(MPI_COMM_WORLD, context)
    u = 0
    call cairn_state_new(state)

    if (rank == 1) call cairn_add(state, 'u', never)
    call refused('"u": the array is not allocated or associated')
    if (rank == 1) call cairn_add_pointer(state, 'u', nowhere)
    call refused('"u": the array is not allocated or associated')
    if (rank == 1) call cairn_add(state, 'u', u(1, :))
    call refused('give that to cairn_add_pointer')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[4, 2, 1])
    call refused('size(shape) is 3, and should be 2')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[4.0, 2.0])
    call refused('shape must be an integer')
    if (rank == 1) call cairn_add(state, 'u', u, halo='1')
    call refused('halo must be an integer')
    if (rank == 1) call cairn_add(state, 'u', u, count=reshape([1, 1], [2, 1]))
    call refused('count must be an integer')
    if (rank == 1) call cairn_add(state, 'u', u, start=[1, 1])
    call refused('give the global shape along with start')
    if (rank == 1) call cairn_add(state, 'u', u, rows=[1, 2, 3, 4])
    call refused('give the global shape along with rows')
    if (rank == 1) call cairn_add(state, 'u', u, halo=1, lower=[1, 1])
    call refused('give halo or lower, not both')
    if (rank == 1) call cairn_add(state, 'u', u, count=[1, 1], upper=[1, 1])
    call refused('give count or upper, not both')
    if (rank == 1) call cairn_add(state, 'u', u, halo=3)
    call refused('axis 2 has the bounds 0:3, and cannot hold the cells 3:0')
    if (rank == 1) call cairn_add(state, 'u', u, halo=-1)
    call refused('axis 1 has the bounds 0:5, and cannot hold the cells -1:6')
    if (rank == 1) call cairn_add(state, 'u', u, lower=[1, 1], upper=[6, 2])
    call refused('axis 1 has the bounds 0:5, and cannot hold the cells 1:6')
    if (rank == 1) call cairn_add(state, 'u', u, halo=huge(0_MPI_OFFSET_KIND))
    call refused('axis 1 has the bounds 0:5')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[4, 2], start=[0, 1])
    call refused('axis 1 has the global cells 1:4, and not 0:3')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[4, 2], start=[1, 2])
    call refused('axis 2 has the global cells 1:2, and not 2:3')
    if (rank == 1) call cairn_add(state, 'u', u(:, :), shape=[4, 2], halo=1)
    call refused('without start, indices count as global')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[6, 9], start=[2, 1])
    call refused('as it is as long as the global one, say which by halo')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[9, 9], flags=CAIRN_SPARSE)
    call refused('axis 1 starts at 0, which may be a halo or a cell to keep; with CAIRN_SPARSE')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[6, 4], upper=[4, 2], flags=CAIRN_OVERLAP)
    call refused('with CAIRN_OVERLAP, say which by halo (0 for none), or by lower and upper')
    if (rank == 1) call cairn_add(state, 'u', u, [6, 9], rows=[0, 1, 2, 3], flags=CAIRN_SPARSE)
    call refused('rows holds 0, and rows are counted from 1')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[6, 9], rows=[1, 2])
    call refused('size(rows) is 2, and should be 4')
    if (rank == 1) call cairn_add(state, 'u', u, shape=[6, 9], rows=[10, 2, 3, 4])
    call refused('rows holds 10, and the global shape has 9 rows')
    if (rank == 1) call cairn_add(state, 'u', u, [6, 9], rows=[1, 2, 3, 4], flags=CAIRN_APPEND)
    call refused('give CAIRN_APPEND or rows, not both')
    if (rank == 1) call cairn_add(state, 'u', u, row_axis=3)
    call refused('row_axis is 3')
    if (rank == 1) call cairn_add(state, 'u', scalar, flags=CAIRN_APPEND)
    call refused('a scalar has no rows')
    if (rank == 1) call cairn_add(state, 'u', u, flags=1)
    call refused('unknown flags in 1')
    if (rank == 1) call cairn_set(state, 'a[', 1)
    call refused('a[')

    ! To have been told of a failure does not undo it.
    if (rank == 1) then
        call cairn_add(state, 'u', never, status=status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'not allocated')
        call cairn_add(state, 'v', u, status=status)
        call check(status == CAIRN_OK, 'a sound add')
    end if
    call refused('not allocated')

    if (rank == 1) then
        call cairn_state_free(state)
        call cairn_add(state, 'u', u, status=status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'call cairn_state_new first')
    end if
    call refused('state is NULL')

    call cairn_load(context, state, 'refused', status=status)
    call check_failure(status, CAIRN_ERR_NOT_FOUND, 'refused')
    call cairn_state_free(state)
    call cairn_finalize(context)
    call MPI_Finalize()

contains

    subroutine refused(words)
        character(*), intent(in) :: words

        call cairn_save(context, state, 'refused', status=status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, words)
        call cairn_state_free(state)
        call cairn_state_new(state)
    end subroutine
end program

! Saves or loads data that comes in rows: 7 particles that are appended, and 7 shuffled nodes.
! Component d of number n holds 10 n + d. When saving, the first of several ranks has nothing.
!
!     particles save | load
program particles
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi_f08
    use cairn
    use checks
    implicit none

    type :: particle
        real(real64) :: mass = -1, v(3) = -1
        integer :: spin = -1, id = -1
    end type

    integer, parameter :: total = 7, shuffle(total) = [5, 2, 7, 1, 4, 6, 3]
    type(particle), allocatable, target :: swarm(:), nodes(:)
    integer, allocatable, target :: x(:, :), long(:, :), stress(:, :, :), force(:, :), heat(:)
    integer, allocatable, target :: reversed(:)
    integer, target :: pair(3, 2)
    real(real64), pointer :: vy(:)
    type(cairn_context) :: context
    type(cairn_checkpoint) :: checkpoint
    type(cairn_state) :: state
    character(4) :: action
    integer :: rank, ranks, first, n, i, stored(3)

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call get_command_argument(1, action)
    call cairn_init(MPI_COMM_WORLD, context, 'sync=false')
    first = 1
    n = 0
    if (action == 'load') then
        call cairn_open(context, 'particles', checkpoint)
        call cairn_share_rows(checkpoint, 'x', first, n)
    else if (rank > 0) then
        call cairn_split(total, ranks - 1, rank - 1, first, n)
    end if

    ! x has room to spare. The last two nodes are ghosts.
    allocate (swarm(n), nodes(n + 2))
    allocate (x(3, n + 5), long(n, 3), stress(2, 3, n), force(3, n + 2), heat(n + 2), source=-1)
    allocate (reversed(n), source=-1)
    nodes%id = [shuffle(first:first + n - 1), 0, -4]
    vy => swarm%v(2)

    call cairn_state_new(state)
    call cairn_add(state, 'x', x, count=[3, n], flags=CAIRN_APPEND)
    call cairn_add(state, 'long', long, row_axis=1, flags=CAIRN_APPEND)
    call cairn_add(state, 'stress', stress, flags=CAIRN_APPEND)
    call cairn_add_pointer(state, 'vy', vy, flags=CAIRN_APPEND)
    call cairn_add(state, 'force', force, [3, total], rows=nodes%id)
    call cairn_add(state, 'heat', heat, total, rows=int(nodes%id, int64))
    call cairn_add(state, 'reversed', reversed, total, rows=nodes(n:1:-1)%id)

    if (action == 'save') then
        do i = 1, n
            x(:, i) = 10 * (first + i - 1) + [1, 2, 3]
            long(i, :) = x(:, i)
            stress(:, :, i) = 10 * (first + i - 1) + reshape([1, 2, 3, 4, 5, 6], [2, 3])
            swarm(i)%v = x(:, i)
            force(:, i) = 10 * nodes(i)%id + [1, 2, 3]
            heat(i) = 10 * nodes(i)%id + 1
            reversed(n + 1 - i) = heat(i)
        end do
        call cairn_save(context, state, 'particles')
    else
        call cairn_read(checkpoint, state)
        call check_rows()
        call read_by_position()
        call cairn_close(checkpoint)
        print '(i0, ":", i0)', first, first + n - 1
    end if
    call cairn_state_free(state)
    call cairn_finalize(context)
    call MPI_Finalize()

contains

    subroutine check_rows()
        do i = 1, n
            call check(all(x(:, i) == 10 * (first + i - 1) + [1, 2, 3]), 'x')
            call check(all(long(i, :) == x(:, i)), 'long')
            call check(stress(2, 1, i) == x(2, i) .and. stress(1, 2, i) == x(3, i), 'stress')
            call check(all(swarm(i)%v == [-1, x(2, i), -1]) .and. swarm(i)%mass == -1, 'vy')
            call check(all(force(:, i) == 10 * nodes(i)%id + [1, 2, 3]), 'force')
            call check(heat(i) == force(1, i) .and. reversed(n + 1 - i) == heat(i), 'heat')
        end do
        call check(all(x(:, n + 1:) == -1) .and. all(force(:, n + 1:) == -1), 'what is skipped')
    end subroutine

    subroutine read_by_position()
        call cairn_get_shape(checkpoint, 'stress', stored)
        call check(all(stored == [total, 2, 3]), 'the rows are stored first')
        call cairn_state_free(state)
        call cairn_state_new(state)
        call cairn_add(state, 'x', pair, [3, total], [1, 5], row_axis=2)
        call cairn_read(checkpoint, state)
        call check(all(pair == reshape([51, 52, 53, 61, 62, 63], [3, 2])), 'rows by position')
    end subroutine
end program

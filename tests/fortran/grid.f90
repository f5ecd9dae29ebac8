! Saves or loads one tensor, with u(i, j, k) = 100 i + 10 j + k, through each way to describe its
! memory. The ranks split the second axis. It uses the older module of MPI.
!
!     grid save | load
program grid
    use, intrinsic :: iso_fortran_env, only: int64
    use mpi
    use cairn
    use checks
    implicit none

    integer, parameter :: cells(3) = [4, 3, 2], untouched = -1
    integer, allocatable, target, dimension(:, :, :) :: bounds, halo, lopsided, global, bare
    integer, allocatable, target, dimension(:, :, :) :: section, strided, whole
    integer, pointer :: backwards(:, :, :)
    type(cairn_context) :: context
    type(cairn_state) :: state
    character(4) :: action
    integer :: rank, ranks, first, last, n, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call get_command_argument(1, action)
    call cairn_init(MPI_COMM_WORLD, context, 'sync=false')
    call cairn_split(cells(2), ranks, rank, first, n)
    last = first + n - 1

    allocate (bounds(-1:6, -1:n + 2, 2), halo(6, n + 2, 4), lopsided(7, n + 3, 2), source=untouched)
    allocate (global(0:5, first - 1:last + 1, 2), bare(4, first:last, 2), source=untouched)
    allocate (section(6, n + 1, 3), strided(8, n, 2), whole(0:3, -1:1, 5:6), source=untouched)
    backwards => strided(8:2:-2, :, :)

    call cairn_state_new(state)
    call cairn_add(state, 'bounds', bounds, cells, [1, first, 1])
    call cairn_add(state, 'halo', halo, int(cells, int64), [1, first, 1], halo=1)
    call cairn_add(state, 'lopsided', lopsided, cells, [1, first, 1], [4, n, 2], [1, 2, 0])
    call cairn_add(state, 'global', global, cells, lower=[1, first, 1], upper=[4, last, 2])
    call cairn_add(state, 'bare', bare, cells)
    call cairn_add(state, 'section', section(2:5, 2:, :2), cells, [1, first, 1])
    call cairn_add_pointer(state, 'strided', backwards, cells, [1, first, 1])
    call cairn_add(state, 'whole', whole)
    if (action == 'load') call cairn_load(context, state, 'grid')

    call visit(bounds(1:4, 1:n, :), first, bounds)
    call visit(halo(2:5, 2:n + 1, 2:3), first, halo)
    call visit(lopsided(2:5, 3:n + 2, :), first, lopsided)
    call visit(global(1:4, first:last, :), first, global)
    call visit(bare, first, bare)
    call visit(section(2:5, 2:, :2), first, section)
    call visit(backwards, first, strided)
    call visit(whole, 1, whole)

    if (action == 'save') call cairn_save(context, state, 'grid')
    call cairn_state_free(state)
    call cairn_finalize(context)
    call MPI_Finalize(error)

contains

    ! Fills the owned cells for a save. After a load, checks them, and the memory around them.
    subroutine visit(owned, start, memory)
        integer, target :: owned(:, :, :), memory(:, :, :)
        integer, intent(in) :: start
        integer :: i, j, k, values(4, size(owned, 2), 2)

        values = reshape([(((100 * i + 10 * j + k, i=1, 4), j=start, start + size(owned, 2) - 1), &
                           k=1, 2)], shape(values))
        if (action == 'save') owned = values
        call check(all(owned == values), 'the owned cells')
        call check(count(memory /= untouched) == size(owned), 'the cells around them')
    end subroutine
end program

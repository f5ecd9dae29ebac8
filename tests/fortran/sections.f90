! Sections for which a compiler may pass a wrong address. cairn_add must refuse each, or save the
! right values: which of the two depends on the compiler.
program sections
    use cairn
    use checks
    implicit none

    type :: particle
        real :: mass, v(3)
    end type
    type :: holder
        type(particle), allocatable :: swarm(:)
    end type

    real, parameter :: vy(3) = [12, 22, 32]
    type(particle), target :: fixed(3), sheet(3, 1)
    type(particle), allocatable, target :: grown(:)
    class(particle), allocatable, target :: polymorphic(:)
    type(particle), pointer :: pointed(:)
    type(holder), target :: nested
    complex, target :: z(3)
    real, pointer :: p(:)
    type(cairn_context) :: context
    type(cairn_state) :: state
    integer :: i

    fixed = [(particle(10 * i, 10 * i + [1, 2, 3]), i=1, 3)]
    sheet(:, 1) = fixed
    allocate (grown, source=fixed)
    allocate (polymorphic, source=fixed)
    allocate (nested%swarm, source=fixed)
    pointed => fixed
    z = cmplx(0, vy)
    p => fixed%v(2)
    call cairn_init_serial(context, 'sync=false')
    call cairn_state_new(state)

    call cairn_add(state, 'v', fixed%v(2))
    call refused_or_right(vy, 'fixed')
    call cairn_add(state, 'v', fixed(2:2)%v(2))
    call refused_or_right(vy(2:2), 'one element')
    call cairn_add(state, 'v', fixed(3:1:-1)%v(2))
    call refused_or_right(vy(3:1:-1), 'backwards')
    call cairn_add(state, 'v', sheet(:, 1)%v(2))
    call refused_or_right(vy, 'a column')
    call cairn_add(state, 'v', grown%v(2))
    call refused_or_right(vy, 'allocatable')
    call cairn_add(state, 'v', polymorphic%v(2))
    call refused_or_right(vy, 'polymorphic')
    call cairn_add(state, 'v', pointed%v(2))
    call refused_or_right(vy, 'through a pointer')
    call cairn_add(state, 'v', nested%swarm%v(2))
    call refused_or_right(vy, 'nested')
    call cairn_add(state, 'v', z%im)
    call refused_or_right(vy, 'imaginary parts')
    call cairn_add(state, 'v', p(2:))
    call refused_or_right(vy(2:), 'a section of a pointer')
    call through_a_dummy(fixed)
    associate (v => fixed%v(2))
        call cairn_add(state, 'v', v)
        call refused_or_right(vy, 'associated')
    end associate

    deallocate (grown, polymorphic, nested%swarm)
    call cairn_state_free(state)
    call cairn_finalize(context)

contains

    subroutine through_a_dummy(swarm)
        type(particle), target, intent(inout) :: swarm(:)

        call cairn_add(state, 'v', swarm%v(2))
        call refused_or_right(vy, 'through a dummy')
    end subroutine

    subroutine refused_or_right(values, what)
        real, intent(in) :: values(:)
        character(*), intent(in) :: what
        real, target :: loaded(size(values))
        integer :: status

        call cairn_save(context, state, 'section', status=status)
        call cairn_state_free(state)
        call cairn_state_new(state)
        if (status /= CAIRN_OK) then
            call check_failure(status, CAIRN_ERR_ARGUMENT, 'cairn_add_pointer')
            return
        end if
        call cairn_add(state, 'v', loaded)
        call cairn_load(context, state, 'section')
        call check(all(loaded == values), what)
        call cairn_state_free(state)
        call cairn_state_new(state)
    end subroutine
end program

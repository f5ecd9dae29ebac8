! cairn_add and cairn_add_pointer, for one type of ELEMENT. They differ in how they take the array.

! A pointer with intent(in) takes any variable that is a TARGET, and keeps its lower bounds. It
! takes no expression and no vector subscript, and is never a copy, so no temporary can get in.
subroutine ADD(state, key, array, shape, start, count, halo, lower, upper, rows, &
               row_axis, flags, status)
    type(cairn_state), intent(inout) :: state
    character(*), intent(in) :: key
    ELEMENT, pointer, asynchronous, intent(in) :: array(..)
    type(*), optional, intent(in) :: shape(..), start(..), count(..), halo(..), lower(..), upper(..)
    type(*), optional, intent(in) :: rows(..), row_axis(..), flags(..)
    integer(c_int), optional, intent(out) :: status

    if (associated(array)) then
        call defer(shim_add(state%handle, state%row_lists, to_c(key), .false._c_bool, array, &
                            lbound(array, kind=c_int64_t), shape, start, count, halo, lower, &
                            upper, rows, row_axis, flags), status)
    else
        call add_missing(state, key, status)
    end if
end subroutine

! With intent(inout) it takes only a true pointer, whose address is right whatever its strides.
! The pointer is not changed.
subroutine ADD_POINTER(state, key, array, shape, start, count, halo, lower, upper, rows, &
                       row_axis, flags, status)
    type(cairn_state), intent(inout) :: state
    character(*), intent(in) :: key
    ELEMENT, pointer, asynchronous, intent(inout) :: array(..)
    type(*), optional, intent(in) :: shape(..), start(..), count(..), halo(..), lower(..), upper(..)
    type(*), optional, intent(in) :: rows(..), row_axis(..), flags(..)
    integer(c_int), optional, intent(out) :: status

    if (associated(array)) then
        call defer(shim_add(state%handle, state%row_lists, to_c(key), .true._c_bool, array, &
                            lbound(array, kind=c_int64_t), shape, start, count, halo, lower, &
                            upper, rows, row_axis, flags), status)
    else
        call add_missing(state, key, status)
    end if
end subroutine

#undef ELEMENT
#undef ADD
#undef ADD_POINTER

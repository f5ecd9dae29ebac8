! Statuses and messages, and what becomes of a failure when the program has asked for no status.

function cairn_version() result(version)
    character(:), allocatable :: version

    version = from_c(c_version())
end function

function cairn_status_name(status) result(name)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: name

    name = from_c(c_status_name(status))
end function

function cairn_last_error() result(message)
    character(:), allocatable :: message

    message = from_c(c_last_error())
end function

! Hands the outcome of a call to the program, or stops it for a failure that it would not see.
subroutine conclude(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer(c_int), optional, intent(out) :: status
    character(:), allocatable :: message

    if (present(status)) then
        status = outcome
    else if (outcome /= CAIRN_OK) then
        message = cairn_status_name(outcome) // ': ' // cairn_last_error()
        error stop message
    end if
end subroutine

! For the calls that build a state. It remembers a failure, and the next collective call reports
! that on every rank, where a stop here would leave the others waiting.
subroutine defer(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer(c_int), optional, intent(out) :: status

    if (present(status)) status = outcome
end subroutine

! A failure that the module finds itself.
integer(c_int) function failure(outcome, message)
    integer(c_int), intent(in) :: outcome
    character(*), intent(in) :: message

    failure = c_state_fail(c_null_ptr, outcome, to_c(message))
end function

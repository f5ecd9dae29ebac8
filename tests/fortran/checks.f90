! What the test programs share. The first check that fails ends the program.
module checks
    use cairn
    implicit none
    private
    public :: check, check_failure

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (.not. holds) error stop 'FAILED: ' // what
    end subroutine

    subroutine check_failure(status, wanted, words)
        integer, intent(in) :: status, wanted
        character(*), intent(in) :: words
        character(:), allocatable :: message

        message = cairn_last_error()
        call check(status == wanted .and. index(message, words) > 0, &
                   'wanted ' // cairn_status_name(wanted) // ' <' // words // '>, and got ' // &
                   cairn_status_name(status) // ' <' // message // '>')
    end subroutine
end module

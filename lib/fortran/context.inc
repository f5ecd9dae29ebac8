! A context, and the saves and loads that take nothing more than a path. All are collective.

subroutine init_mpi(comm, context, options, status)
    integer(c_int), intent(in) :: comm
    type(cairn_context), intent(out) :: context
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call conclude(c_init_fortran(comm, to_c(options), context%handle), status)
end subroutine

subroutine init_mpi_f08(comm, context, options, status)
    type(MPI_Comm), intent(in) :: comm
    type(cairn_context), intent(out) :: context
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call init_mpi(comm%MPI_VAL, context, options, status)
end subroutine

subroutine cairn_init_serial(context, options, status)
    type(cairn_context), intent(out) :: context
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call conclude(c_init_serial(to_c(options), context%handle), status)
end subroutine

! The context outlives a call that found the other ranks elsewhere, but no status says so for sure,
! and to leak it is safer than to keep a handle that may have been freed.
subroutine cairn_finalize(context, status)
    type(cairn_context), intent(inout) :: context
    integer(c_int), optional, intent(out) :: status

    call conclude(c_finalize(context%handle), status)
    context = cairn_context()
end subroutine

subroutine cairn_save(context, state, path, options, status)
    type(cairn_context), intent(in) :: context
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: path
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call conclude(c_save(context%handle, state%handle, to_c(path), to_c(options)), status)
end subroutine

subroutine cairn_load(context, state, path, options, status)
    type(cairn_context), intent(in) :: context
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: path
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call conclude(c_load(context%handle, state%handle, to_c(path), to_c(options)), status)
end subroutine

subroutine cairn_save_async(context, state, path, options, status)
    type(cairn_context), intent(in) :: context
    type(cairn_state), intent(in) :: state
    character(*), intent(in) :: path
    character(*), optional, intent(in) :: options
    integer(c_int), optional, intent(out) :: status

    call conclude(c_save_async(context%handle, state%handle, to_c(path), to_c(options)), status)
end subroutine

subroutine cairn_wait(context, status)
    type(cairn_context), intent(in) :: context
    integer(c_int), optional, intent(out) :: status

    call conclude(c_wait(context%handle), status)
end subroutine

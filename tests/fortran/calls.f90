! Every specific of every generic, in one process with no MPI, so that leaks can be looked for.
! The shell test reads the checkpoints that it leaves.
program calls
    use, intrinsic :: iso_c_binding, only: c_bool
    use, intrinsic :: iso_fortran_env
    use cairn
    use checks
    implicit none

    type(cairn_context) :: context

    call cairn_init_serial(context, 'sync=false   ')
    call arrays_of_every_type()
    call scalars_and_values()
    call what_a_checkpoint_holds()
    call cairn_finalize(context)
    call cairn_finalize(context)
    print '("cairn ", a)', cairn_version()

contains

    subroutine arrays_of_every_type()
        type :: sample
            logical(c_bool) :: b(2) = .false.
            integer(int8) :: i8(2) = 0
            integer(int16) :: i16(2) = 0
            integer(int32) :: i32(2) = 0
            integer(int64) :: i64(2) = 0
            real(real32) :: r32(2) = 0
            real(real64) :: r64(2) = 0
            complex(real32) :: c32(2) = 0
            complex(real64) :: c64(2) = 0
        end type
        type(sample), target :: saved, loaded(2)
        integer, target :: deep(2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
        logical(c_bool), pointer :: b(:)
        integer(int8), pointer :: i8(:)
        integer(int16), pointer :: i16(:)
        integer(int32), pointer :: i32(:)
        integer(int64), pointer :: i64(:)
        real(real32), pointer :: r32(:)
        real(real64), pointer :: r64(:)
        complex(real32), pointer :: c32(:)
        complex(real64), pointer :: c64(:)
        type(cairn_state) :: state

        saved = sample([.false., .true.], [-8_int8, 8_int8], [-16_int16, 16_int16], [-32, 32], &
                       [-64_int64, 2_int64**40], [0.5, 1.5], [2.5_real64, 3.5_real64], &
                       [(1, 2), (3, 4)], [(5, 6), (7, 8)])
        deep = reshape([1, 2, 3, 4], shape(deep))
        call cairn_state_new(state)
        call cairn_add(state, 'b', saved%b)
        call cairn_add(state, 'i8', saved%i8)
        call cairn_add(state, 'i16', saved%i16)
        call cairn_add(state, 'i32', saved%i32)
        call cairn_add(state, 'i64', saved%i64)
        call cairn_add(state, 'r32', saved%r32)
        call cairn_add(state, 'r64', saved%r64)
        call cairn_add(state, 'c32', saved%c32)
        call cairn_add(state, 'c64', saved%c64)
        call cairn_add(state, 'deep   ', deep)
        call cairn_save_async(context, state, 'types   ')
        call cairn_wait(context)
        call cairn_state_free(state)

        b => loaded%b(2)
        i8 => loaded%i8(2)
        i16 => loaded%i16(2)
        i32 => loaded%i32(2)
        i64 => loaded%i64(2)
        r32 => loaded%r32(2)
        r64 => loaded%r64(2)
        c32 => loaded%c32(2)
        c64 => loaded%c64(2)
        call cairn_state_new(state)
        call cairn_add_pointer(state, 'b', b)
        call cairn_add_pointer(state, 'i8', i8)
        call cairn_add_pointer(state, 'i16', i16)
        call cairn_add_pointer(state, 'i32', i32)
        call cairn_add_pointer(state, 'i64', i64)
        call cairn_add_pointer(state, 'r32', r32)
        call cairn_add_pointer(state, 'r64', r64)
        call cairn_add_pointer(state, 'c32', c32)
        call cairn_add_pointer(state, 'c64', c64)
        call cairn_load(context, state, 'types')
        call cairn_state_free(state)
        call check(all(logical(loaded%b(2) .eqv. saved%b)), 'logicals')
        call check(all(loaded%i8(2) == saved%i8 .and. loaded%i16(2) == saved%i16 .and. &
                       loaded%i32(2) == saved%i32 .and. loaded%i64(2) == saved%i64), 'integers')
        call check(all(loaded%r32(2) == saved%r32 .and. loaded%r64(2) == saved%r64), 'reals')
        call check(all(loaded%c32(2) == saved%c32 .and. loaded%c64(2) == saved%c64), 'complexes')
        call check(all(loaded%i8(1) == 0 .and. loaded%c64(1) == 0), 'the neighbours are untouched')
    end subroutine

    subroutine scalars_and_values()
        type(cairn_state) :: state
        type(cairn_checkpoint) :: checkpoint
        real(real64), target :: time
        real(real32), target :: coarse
        integer, target :: seed, absent
        character(:), allocatable :: text
        integer(int64) :: wide
        integer :: status

        call cairn_state_new(state)
        call cairn_add(state, 'time', time)
        call cairn_add(state, 'seed', seed)
        call cairn_set(state, 'small', -7)
        call cairn_set(state, 'large', 2_int64**40)
        call cairn_set(state, 'half', 0.5)
        call cairn_set(state, 'tenth', 0.1_real64)
        call cairn_set(state, 'vast', 1e300_real64)
        call cairn_set(state, 'name', ' a drum   ')
        call cairn_set(state, 'blank', '  ')
        time = 2.5_real64 ! the memory is borrowed, so this is what is saved
        seed = 11
        call cairn_save(context, state, 'values', 'compression=zstd')
        call cairn_state_free(state)

        coarse = 0
        seed = 0
        absent = 3
        call cairn_state_new(state)
        call cairn_add(state, 'time', coarse)
        call cairn_add(state, 'seed', seed, flags=CAIRN_OPTIONAL)
        call cairn_add(state, 'absent', absent, flags=CAIRN_OPTIONAL)
        call cairn_load(context, state, 'values', status=status)
        call check_failure(status, CAIRN_ERR_MISMATCH, '"time"')
        call cairn_load(context, state, 'values', 'cast=true')
        call check(coarse == 2.5 .and. seed == 11 .and. absent == 3, 'scalars')
        call cairn_state_free(state)

        call cairn_open(context, 'values', checkpoint)
        call cairn_get(checkpoint, 'small', seed)
        call cairn_get(checkpoint, 'large', wide)
        call cairn_get(checkpoint, 'half', coarse)
        call cairn_get(checkpoint, 'tenth', time)
        call check(seed == -7 .and. wide == 2_int64**40, 'integer values')
        call check(coarse == 0.5 .and. time == 0.1_real64, 'real values')
        call cairn_get(checkpoint, 'blank', text)
        call check(len(text) == 0, 'a blank string')
        call cairn_get(checkpoint, 'name', text)
        call check(text == ' a drum' .and. len(text) == 7, 'a string')

        call cairn_get(checkpoint, 'large', seed, status)
        call check_failure(status, CAIRN_ERR_LIMIT, 'large needs an integer of 8 bytes')
        call cairn_get(checkpoint, 'tenth', coarse, status)
        call check_failure(status, CAIRN_ERR_MISMATCH, 'would be rounded')
        call cairn_get(checkpoint, 'vast', coarse, status)
        call check_failure(status, CAIRN_ERR_MISMATCH, '"vast" cannot be read as a real32')
        call cairn_get(checkpoint, 'none', coarse, status)
        call check_failure(status, CAIRN_ERR_NOT_FOUND, 'no key "none"')
        call cairn_get(checkpoint, 'name', time, status)
        call check_failure(status, CAIRN_ERR_MISMATCH, 'as a float')
        call cairn_get(checkpoint, 'small', text, status)
        call check_failure(status, CAIRN_ERR_MISMATCH, 'as a string')
        call check(seed == -7 .and. coarse == 0.5 .and. time == 0.1_real64 .and. &
                   text == ' a drum', 'a failure leaves the value alone')
        call cairn_close(checkpoint)
    end subroutine

    ! Two boxes that overlap, far out in an index space that only 8 bytes can count.
    subroutine what_a_checkpoint_holds()
        integer(int64), parameter :: far = 2_int64**40
        real, target :: box(3, 2)
        type(cairn_state) :: state
        type(cairn_checkpoint) :: checkpoint
        integer(int64) :: wide(2), first
        integer :: narrow(2), number, holder, status

        box = 1
        call cairn_state_new(state)
        do number = 0, 1
            call cairn_add(state, 'level', box, shape=[2 * far, 9_int64], &
                           start=[far + number, 4_int64], flags=CAIRN_SPARSE + CAIRN_OVERLAP)
        end do
        call cairn_save(context, state, 'boxes')
        call cairn_state_free(state)

        call cairn_open(context, 'boxes', checkpoint, 'threads=0')
        call cairn_verify(checkpoint)
        call check(cairn_has(checkpoint, 'level '), 'a key that is there')
        call check(.not. cairn_has(checkpoint, 'other'), 'a key that is not')
        call cairn_get_ndim(checkpoint, 'level', number)
        call cairn_get_shape(checkpoint, 'level', wide)
        call check(number == 2 .and. all(wide == [2 * far, 9_int64]), 'the shape')
        call cairn_get_chunk_count(checkpoint, 'level', first)
        call check(first == 2, 'the count of chunks')
        call cairn_share_chunks(checkpoint, 'level', first, number)
        call check(first == 1 .and. number == 2, 'the share of chunks')
        holder = -1
        call cairn_get_chunk(checkpoint, 'level', 2, wide, narrow, holder)
        call check(all(wide == [far + 1, 4_int64] .and. narrow == [3, 2]) .and. holder == 0, 'box')

        call cairn_get_chunk(checkpoint, 'level', 0, wide, narrow, status=status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'has the chunks 1:2, and no 0')
        call cairn_get_chunk(checkpoint, 'level', 3_int64, wide, narrow, status=status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'has the chunks 1:2, and no 3')
        call cairn_get_shape(checkpoint, 'level', narrow, status)
        call check_failure(status, CAIRN_ERR_LIMIT, 'shape needs an integer of 8 bytes')
        call cairn_get_shape(checkpoint, 'level', first, status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'size(shape) is 1, and should be 2')
        call cairn_get_shape(checkpoint, 'other', wide, status)
        call check_failure(status, CAIRN_ERR_NOT_FOUND, 'no key "other"')
        call cairn_share_rows(checkpoint, 'another', first, number, status)
        call check_failure(status, CAIRN_ERR_NOT_FOUND, 'no key "another"')
        call cairn_close(checkpoint)
        call cairn_get_ndim(checkpoint, 'level', number, status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'checkpoint is NULL')

        call cairn_split(3 * far, 3, 2, first, wide(1))
        call check(first == 2 * far + 1 .and. wide(1) == far, 'a split')
        call cairn_split(10, 3, 3, first, number, status)
        call check_failure(status, CAIRN_ERR_ARGUMENT, 'parts count from 0')
    end subroutine
end program

! Saves arrays whose indices start at 0, in each way that no check for gaps would protect.
program zero_based
    use cairn
    implicit none

    type(cairn_context) :: context
    type(cairn_state) :: state
    integer, target :: a(0:3) = [1, 2, 3, 4], x(0:2, 0:1) = reshape([1, 2, 3, 4, 5, 6], [3, 2])

    call cairn_init_serial(context, 'sync=false')
    call cairn_state_new(state)
    call cairn_add(state, 'whole', a, shape=4, halo=0)
    call cairn_add(state, 'placed', a, shape=4, start=1, lower=0)
    call cairn_add(state, 'appended', a, shape=9, flags=CAIRN_APPEND)
    call cairn_add(state, 'box', a, shape=9, start=1, halo=0, flags=CAIRN_SPARSE)
    call cairn_add(state, 'nodes', a, shape=4, start=1, lower=0, upper=3, flags=CAIRN_OVERLAP)
    call cairn_add(state, 'vectors', x, shape=[3, 0], flags=CAIRN_APPEND)
    call cairn_add(state, 'rows', x, shape=[3, 9], rows=[2, 1], flags=CAIRN_SPARSE)
    call cairn_save(context, state, 'zero')
    call cairn_state_free(state)
    call cairn_finalize(context)
end program

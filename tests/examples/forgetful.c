/* Starts a background save, and ends MPI with no wait and no cairn_finalize. */
#include <cairn.h>

static char values[1 << 24];

int main(void)
{
    int provided;
    int rank;
    int ranks;
    cairn_context *context = NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    cairn_init(MPI_COMM_WORLD, "files=node", &context);
    cairn_state *state = cairn_state_new();
    if (rank == ranks - 1)
        cairn_add_bytes(state, "values", values, sizeof values);
    const cairn_status status = cairn_save_async(context, state, "checkpoint", NULL);
    cairn_state_free(state);
    MPI_Finalize();
    return (int)status;
}

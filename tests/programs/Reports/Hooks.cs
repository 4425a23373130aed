using System.Collections.Concurrent;

// thomhurst/TUnit#6040: GetOrAdd takes a capturing lambda, also when the cache has the answer.
static class Hooks
{
    static readonly ConcurrentDictionary<int, Task<int>> Tasks = new();
    static readonly Func<int, CancellationToken, ValueTask<int>> Factory = (key, _) => new(key);

    static Task<int> Get(int key, Func<int, CancellationToken, ValueTask<int>> make, CancellationToken token) =>
        Tasks.GetOrAdd(key, k => make(k, token).AsTask()); // cause: allocation

    static Task<int> GetWithState(int key, Func<int, CancellationToken, ValueTask<int>> make, CancellationToken token) =>
        Tasks.GetOrAdd(key, static (k, state) => state.make(k, state.token).AsTask(), (make, token));

    public static long Slow()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += Get(i & 31, Factory, default).Result;
        return sum;
    }

    public static long Fixed()
    {
        long sum = 0;
        for (int i = 0; i < 100_000; i++)
            sum += GetWithState(i & 31, Factory, default).Result;
        return sum;
    }
}

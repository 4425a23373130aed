// What the server has answered so far, as /ledger gives it. Tenths[i] counts the answers in the i-th
// tenth of a second since the start, for the first hour.
sealed class Ledger
{
    readonly long start = Environment.TickCount64;
    readonly int[] tenths = new int[36_000];
    long answers, wrong;

    public record Page(long Answers, long Wrong, double CpuSeconds, int[] Tenths);

    int Now => (int)Math.Min((Environment.TickCount64 - start) / 100, tenths.Length - 1);

    public T Check<T>(HttpResponse response, bool right, T answer)
    {
        Interlocked.Increment(ref answers);
        Interlocked.Increment(ref tenths[Now]);
        if (!right)
        {
            Interlocked.Increment(ref wrong);
            response.StatusCode = 500;
        }
        return answer;
    }

    public Page Read() => new(answers, wrong, Environment.CpuUsage.TotalTime.TotalSeconds, tenths[..Now]);
}

using BenchmarkDotNet.Attributes;

namespace Kernels;

public class Algorithms
{
    readonly string first = Inputs.Letters(250, "ACGT", 1), second = Inputs.Letters(250, "ACGT", 2);
    readonly int[] costs = new int[251];

    [Benchmark]
    public int EditDistance()
    {
        for (int j = 0; j <= second.Length; j++) costs[j] = j;
        for (int i = 1; i <= first.Length; i++)
        {
            int diagonal = costs[0];
            costs[0] = i;
            for (int j = 1; j <= second.Length; j++)
            {
                int replace = diagonal + (first[i - 1] == second[j - 1] ? 0 : 1);
                diagonal = costs[j];
                costs[j] = Math.Min(replace, Math.Min(costs[j], costs[j - 1]) + 1);
            }
        }
        return costs[second.Length];
    }

    readonly int[] weights = Inputs.Integers(100, 60, 1), values = Inputs.Integers(100, 500, 2);
    readonly int[] best = new int[1000];

    [Benchmark]
    public int Knapsack()
    {
        Array.Clear(best);
        for (int item = 0; item < weights.Length; item++)
            for (int room = best.Length - 1; room >= weights[item]; room--)
                best[room] = Math.Max(best[room], best[room - weights[item]] + values[item]);
        return best[^1];
    }

    const int Nodes = 4000, Degree = 6;
    readonly int[] targets = Inputs.Integers(Nodes * Degree, Nodes, 1), lengths = Inputs.Integers(Nodes * Degree, 100, 2);
    readonly int[] distances = new int[Nodes];
    readonly PriorityQueue<int, int> frontier = new();

    [Benchmark]
    public int ShortestPaths()
    {
        Array.Fill(distances, int.MaxValue);
        frontier.Enqueue(0, distances[0] = 0);
        while (frontier.TryDequeue(out int node, out int distance))
        {
            if (distance > distances[node]) continue;
            for (int edge = node * Degree; edge < (node + 1) * Degree; edge++)
                if (distance + lengths[edge] < distances[targets[edge]])
                    frontier.Enqueue(targets[edge], distances[targets[edge]] = distance + lengths[edge]);
        }
        return distances[^1];
    }
}

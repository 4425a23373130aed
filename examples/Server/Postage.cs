using System.Runtime.CompilerServices;

interface IRate { int Of(int weight); }
sealed class Letters : IRate { public int Of(int weight) => weight + 1; }
sealed class Parcels : IRate { public int Of(int weight) => weight * 3; }

static class Postage
{
    public static IRate Rate(string kind) => kind == "letters" ? new Letters() : new Parcels();

    static int Price(IRate rate, Order order, int zone) => rate.Of(order.Quantity + zone);

    // Else it is inlined into the endpoint's dynamic method, which has no profile to go stale.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Quote(IRate rate, Order[] orders)
    {
        long sum = 0;
        for (int zone = 0; zone < 20; zone++)
            foreach (var order in orders) sum += Price(rate, order, zone);
        return string.Concat(rate.GetType().Name, ": ", sum.ToString());
    }
}

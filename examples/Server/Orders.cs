record Order(int Id, string Customer, int Quantity, double Price);
record Total(string Customer, int Orders, double Amount);

static class Orders
{
    public static Order[] Make(int count) => Enumerable.Range(0, count)
        .Select(i => new Order(i, $"customer-{i % 23}", i % 7 + 1, 9.5 + i % 40))
        .ToArray();

    public static Total[] BestCustomers(Order[] orders) => orders
        .Where(order => order.Quantity > 2)
        .GroupBy(order => order.Customer)
        .Select(group => new Total(group.Key, group.Count(), group.Sum(order => order.Quantity * order.Price)))
        .OrderByDescending(total => total.Amount)
        .Take(10)
        .ToArray();

    public static bool AreBest(Total[] totals) => totals.Length == 10 && totals[0] == new Total("customer-19", 15, 2569.5);

    public static int Search(Order[] orders, string customer)
    {
        int found = 0;
        foreach (var order in orders)
            if (order.Customer.ToUpperInvariant() == customer) found++;
        return found;
    }
}

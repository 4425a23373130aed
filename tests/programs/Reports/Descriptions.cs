using System.ComponentModel;
using System.Reflection;

// microsoft/fluentui-blazor#5260: an enum's attribute is looked up at each use.
static class Descriptions
{
    enum Align { [Description("left-edge")] Left, [Description("middle")] Centre }
    static readonly string[] Kept = Enum.GetValues<Align>().Select(align => Describe(align)).ToArray();

    static string Describe(Enum value)
    {
        var field = value.GetType().GetField(value.ToString());
        return field.GetCustomAttribute<DescriptionAttribute>().Description; // cause: reflection
    }

    public static long Slow() => Enumerable.Range(0, 5000).Sum(i => Describe((Align)(i & 1)).Length);
    public static long Fixed() => Enumerable.Range(0, 5000).Sum(i => Kept[i & 1].Length);
}

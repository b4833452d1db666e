using System.Text.RegularExpressions;

namespace Shop;

public static partial class Names
{
    public static string Short => "a";

    public static string Long => "abc";

    public static bool IsCode(string name) => Digits().IsMatch(name.Trim()) || new Regex("^x+$").IsMatch(name);

    [GeneratedRegex("[0-9]+")]
    private static partial Regex Digits();
}

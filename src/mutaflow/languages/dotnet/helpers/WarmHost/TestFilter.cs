using System;
using System.Linq;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>Says whether a test is chosen, given the values that it has for each property.</summary>
public delegate bool TestPredicate(Func<string, string[]> values);

/// <summary>The user's test-case-filter, which runners/filters.py has parsed into JSON.</summary>
public static class TestFilter
{
    const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;

    public static TestPredicate Parse(string json) => json == "" ? _ => true : Of(JsonNode.Parse(json)!);

    static TestPredicate Of(JsonNode filter)
    {
        if (filter["alternatives"] is JsonArray listed)
        {
            var alternatives = listed.Select(parts => parts!.AsArray().Select(part => Of(part!)).ToList()).ToList();
            return values => alternatives.Any(parts => parts.All(part => part(values)));
        }
        var (property, relation, wanted) = (filter.Text("property"), filter.Text("operator"), filter.Text("value"));
        bool Meets(string value) => relation.EndsWith('=') ? value.Equals(wanted, AnyCase) : value.Contains(wanted, AnyCase);
        return values => values(property).Any(Meets) != relation.StartsWith('!');
    }
}

// The user's test-case-filter, read by VSTest's own parser. Without a filter, we do not depend on VSTest's assemblies.
using System;
using System.Text.Json.Nodes;
#if FILTER
using Microsoft.VisualStudio.TestPlatform.Common.Filtering;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
#endif

namespace Mutaflow;

/// <summary>Whether a test is chosen, given the values that it has for each property.</summary>
delegate bool Chooses(Func<string, string[]> values);

static class Filter
{
    public static Chooses From(JsonNode options)
    {
#if FILTER
        var filter = new TestCaseFilterExpression(new FilterExpressionWrapper((string)options["filter"]));
        var unread = new TestCase();
        return values => filter.MatchTestCase(unread, property => values(property) is { Length: > 0 } found ? found : null);
#else
        return _ => true;
#endif
    }
}

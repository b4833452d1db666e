using System;
#if FILTER
using Microsoft.VisualStudio.TestPlatform.Common.Filtering;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
#endif

namespace Mutaflow;

/// <summary>Says whether a test is chosen, given the values that it has for each property.</summary>
public delegate bool TestPredicate(Func<string, string[]> values);

/// <summary>
/// The user's test-case-filter, read by VSTest's own parser.
/// A host for no filter is compiled without FILTER, and so does not need VSTest's assemblies.
/// </summary>
public static class TestFilter
{
    public static TestPredicate Parse(string expression)
    {
#if FILTER
        if (expression != "")
        {
            var filter = new TestCaseFilterExpression(new FilterExpressionWrapper(expression));
            var unread = new TestCase();
            return values => filter.MatchTestCase(unread, name => values(name) is { Length: > 0 } found ? found : null);
        }
#endif
        return _ => true;
    }
}

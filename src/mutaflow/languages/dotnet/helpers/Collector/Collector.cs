using System.Collections.Generic;
using System.IO;
using System.Xml;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollector.InProcDataCollector;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.InProcDataCollector;

namespace Mutaflow;

/// <summary>
/// A data collector inside VSTest's test host, which gives each test the mutants that it reached.
/// It writes a line for each stretch of time: the ids of the running tests, the mutants, and the static ones.
/// runners/vstest.py reads those lines.
/// </summary>
public sealed class Collector : InProcDataCollection
{
    readonly List<string> running = [];
    ProbeMap? map;
    string output = "";

    public void Initialize(IDataCollectionSink dataCollectionSink) { }

    public void TestSessionStart(TestSessionStartArgs testSessionStartArgs)
    {
        var configuration = new XmlDocument();
        configuration.LoadXml(testSessionStartArgs.Configuration);
        map = new ProbeMap(configuration.SelectSingleNode("//Map").InnerText);
        output = configuration.SelectSingleNode("//Output").InnerText;
    }

    public void TestCaseStart(TestCaseStartArgs testCaseStartArgs)
    {
        lock (running)
        {
            WriteCoverage();
            running.Add(testCaseStartArgs.TestCase!.Id.ToString());
        }
    }

    public void TestCaseEnd(TestCaseEndArgs testCaseEndArgs)
    {
        lock (running)
        {
            WriteCoverage();
            running.Remove(testCaseEndArgs.DataCollectionContext!.TestCase!.Id.ToString());
        }
    }

    public void TestSessionEnd(TestSessionEndArgs testSessionEndArgs) { }

    /// <summary>Writes what was reached since the last call. If tests overlap, each gets all of it.</summary>
    void WriteCoverage()
    {
        HashSet<int> reached = [], statics = [];
        map?.Drain(reached, statics);
        if (reached.Count == 0) return;
        var line = $"{string.Join(" ", running)};{string.Join(" ", reached)};{string.Join(" ", statics)}\n";
        File.AppendAllText(output, line);
    }
}

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Microsoft.Build.Framework;

namespace Mutaflow;

/// <summary>
/// Tells rebuild.py of each task that a build runs and that is not the SDK's own, with what the task is given.
/// A line has the task's name, the file that calls it, its project and its inputs, parted by tabs.
/// </summary>
public sealed class BuildLogger : ILogger
{
    readonly string dotnet = Environment.GetEnvironmentVariable("DOTNET_ROOT") + Path.DirectorySeparatorChar;
    readonly Dictionary<(int, int, int), StringBuilder> tasks = [];

    public LoggerVerbosity Verbosity { get; set; }

    public string? Parameters { get; set; }

    public void Initialize(IEventSource eventSource)
    {
        ((IEventSource3)eventSource).IncludeTaskInputs();
        eventSource.TaskStarted += (_, task) =>
        {
            if (!IsTheSdks(task.TaskFile) || !IsTheSdks(task.TaskAssemblyLocation))
                tasks[KeyOf(task)] = new StringBuilder($"{task.TaskName}\t{task.TaskFile}\t{task.ProjectFile}");
        };
        eventSource.MessageRaised += (_, message) =>
        {
            if (message is not TaskParameterEventArgs { Kind: TaskParameterMessageKind.TaskInput } given) return;
            if (!tasks.TryGetValue(KeyOf(given), out var line)) return;
            foreach (var item in given.Items)
                line.Append('\t').Append($"{(item as ITaskItem)?.ItemSpec ?? item}".ReplaceLineEndings(" "));
        };
    }

    public void Shutdown() =>
        File.AppendAllLines(Environment.GetEnvironmentVariable("MutaflowSteps")!, tasks.Values.Select(line => line.ToString()));

    bool IsTheSdks(string? file) => string.IsNullOrEmpty(file) || file.StartsWith(dotnet, StringComparison.OrdinalIgnoreCase);

    static (int, int, int) KeyOf(BuildEventArgs news) =>
        news.BuildEventContext is { } at ? (at.NodeId, at.ProjectContextId, at.TaskId) : default;
}

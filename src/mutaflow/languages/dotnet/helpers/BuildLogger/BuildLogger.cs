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
/// A target that is skipped as up to date gets a line too, with no name and no file, since an edit to an input would run it.
/// </summary>
public sealed class BuildLogger : ILogger
{
    readonly string dotnet = Environment.GetEnvironmentVariable("DOTNET_ROOT") + Path.DirectorySeparatorChar;
    readonly Dictionary<(int, int, int), StringBuilder> tasks = [];
    readonly Dictionary<(int, int, int), string> projectsOfTargets = [];
    readonly List<string> skipped = [];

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
        eventSource.TargetStarted += (_, target) =>
        {
            if (!IsTheSdks(target.TargetFile)) projectsOfTargets[TargetOf(target)] = target.ProjectFile;
        };
        eventSource.MessageRaised += (_, message) =>
        {
            if (message is not TaskParameterEventArgs given) return;
            if (given.Kind == TaskParameterMessageKind.TaskInput && tasks.TryGetValue(KeyOf(given), out var line))
                line.Append(ItemsOf(given));
            if (given.Kind == TaskParameterMessageKind.SkippedTargetInputs
                && projectsOfTargets.TryGetValue(TargetOf(given), out var project))
            {
                skipped.Add($"\t\t{project}{ItemsOf(given)}");
            }
        };
    }

    public void Shutdown() => File.AppendAllLines(
        Environment.GetEnvironmentVariable("MutaflowSteps")!, tasks.Values.Select(line => line.ToString()).Concat(skipped));

    static string ItemsOf(TaskParameterEventArgs given) => string.Concat(
        given.Items.Cast<object>().Select(item => $"\t{(item as ITaskItem)?.ItemSpec ?? item}".ReplaceLineEndings(" ")));

    bool IsTheSdks(string? file) => string.IsNullOrEmpty(file) || file.StartsWith(dotnet, StringComparison.OrdinalIgnoreCase);

    static (int, int, int) KeyOf(BuildEventArgs news) =>
        news.BuildEventContext is { } at ? (at.NodeId, at.ProjectContextId, at.TaskId) : default;

    static (int, int, int) TargetOf(BuildEventArgs news) =>
        news.BuildEventContext is { } at ? (at.NodeId, at.ProjectContextId, at.TargetId) : default;
}

using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;

namespace Mutaflow;

/// <summary>
/// The timers that a run has left, such as a connection pool's. They stand still between runs.
/// A run in the same state lets them go on. A reload ends them, as the end of their process would.
/// <para>
/// The runtime lists its timers only in private fields. Where a version lacks those, no timer is stopped,
/// and FreshLoadContext notices one that fires.
/// </para>
/// </summary>
sealed class Timers
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
    const int CallbackMilliseconds = 250;
    const uint Never = uint.MaxValue;

    static readonly Type? QueueType = typeof(Timer).Assembly.GetType("System.Threading.TimerQueue");
    static readonly MethodInfo? ChangeMethod = typeof(Timer).Assembly.GetType("System.Threading.TimerQueueTimer")
        ?.GetMethods(Any)
        .FirstOrDefault(method => method.Name == "Change" && method.GetParameters()[0].ParameterType == typeof(uint));

    readonly List<(object Timer, uint DueTime, uint Period)> stopped = [];

    /// <summary>Stops every timer of the process, and says whether there was one.</summary>
    public bool Stop()
    {
        var before = stopped.Count;
        foreach (var timer in Timer.ActiveCount > 0 ? Running().ToList() : [])
        {
            if (Field(timer, "_dueTime") is not uint dueTime || Field(timer, "_period") is not uint period) continue;
            stopped.Add((timer, dueTime, period));
            Change(timer, Never, Never);
        }
        if (stopped.Count == before) return false;
        SpinWait.SpinUntil(IsPoolIdle, CallbackMilliseconds); // one that has just fired may not have begun
        return true;
    }

    public void Resume()
    {
        foreach (var (timer, dueTime, period) in stopped) Change(timer, dueTime, period);
        Forget();
    }

    public void Forget() => stopped.Clear();

    static bool IsPoolIdle()
    {
        ThreadPool.GetMaxThreads(out var all, out _);
        ThreadPool.GetAvailableThreads(out var idle, out _);
        return ThreadPool.PendingWorkItemCount == 0 && idle == all;
    }

    /// <summary>The lists may change meanwhile, so one look can miss a timer.</summary>
    static IEnumerable<object> Running()
    {
        var seen = new HashSet<object>();
        foreach (var queue in QueueType?.GetProperty("Instances", Any)?.GetValue(null) as IEnumerable ?? seen)
        {
            foreach (var first in new[] { Field(queue, "_shortTimers"), Field(queue, "_longTimers") })
            {
                for (var timer = first; timer != null && seen.Add(timer); timer = Field(timer, "_next"))
                    yield return timer;
            }
        }
    }

    static void Change(object timer, uint dueTime, uint period)
    {
        // .NET 6 has a third parameter, which says whether to throw if the timer is disposed.
        object[] arguments = [dueTime, period, false];
        ChangeMethod?.Invoke(timer, arguments[..ChangeMethod.GetParameters().Length]);
    }

    static object? Field(object owner, string name) => owner.GetType().GetField(name, Any)?.GetValue(owner);
}

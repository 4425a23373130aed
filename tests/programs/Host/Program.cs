// Usage: Host SCENARIO [ARGUMENT...]
// Programs that are hard on an agent. Those that wait take orders on standard input, and end with it.
switch (args[0])
{
    case "names": Names.Run(); break;
    case "unload": Habits.Unload(int.Parse(args[1])); break;
    case "dynamic": Habits.Emit(int.Parse(args[1])); break;
    case "threads": Habits.Threads(int.Parse(args[1])); break;
    case "faults": Habits.Faults(); break;
    case "flood": Habits.Flood(); break;
    case "fork": Habits.Fork(); break;
    case "exec": Habits.Exec(args[1..]); break;
    case "unruly": // all of those, and then the command if there is one
        Habits.Unload(2);
        Habits.Threads(200, busyRounds: 1000);
        Habits.Fork();
        if (args.Length > 1) Habits.Exec(args[1..]);
        break;
    case "crash": Habits.LastWords(); break;
    case "soak": return Soak.Run();
    default: throw new ArgumentException($"no scenario named {args[0]}");
}
Console.WriteLine("done");
return 0;

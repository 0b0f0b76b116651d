using System;
using System.Linq;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>One node's chip, built from its description.</summary>
public sealed class Chip : IChip
{
    private readonly (Part Part, Window Window)[] rows;
    private Action[] onSleep = [], onWake = []; // calls through an interface with many kinds are slow

    public Chip(Node node, ChipDescription description, AddNode settings, byte[] image)
    {
        var ram = new Ram(node.Core, description.Ram.Start, description.Ram.SizeBytes);
        var terminals = new Terminals(description.Pins, description.SpiBuses, description.I2cBuses);
        Die = new Die(node, settings, image, ram, terminals);
        rows = [.. description.Parts.Select(part => (part, Die.AddWindow(part.Address, part.SizeBytes)))];
        Build(lasting: true, ResetCause.PowerOn);
        node.Stopped += OnStopped;
    }

    public Die Die { get; }
    public IRadio Radio { get; private set; } = null!;
    public Oscillator CoreClock => Die.Find<ICoreClockSource>().CoreClock;
    public uint? VectorTable => Die.Find<IBootSource>().VectorTable;

    public Window? WindowAt(uint address) => Die.Bus.WindowAt(address);

    public void Reset(ResetCause cause)
    {
        if (cause == ResetCause.PowerOn)
        {
            Die.Ram.PowerOn();
        }
        Build(lasting: false, cause);
        Radio = Die.Find<IRadio>();
        Die.Consoles.OnReset(Die.Parts.OfType<IConsole>());
        var listeners = Die.Parts.OfType<ISleepListener>().ToArray();
        onSleep = Array.ConvertAll(listeners, Action (listener) => listener.OnSleep);
        onWake = Array.ConvertAll(listeners, Action (listener) => listener.OnWake);
    }

    public void OnSleep()
    {
        foreach (var listener in onSleep)
        {
            listener();
        }
    }

    public void OnWake()
    {
        foreach (var listener in onWake)
        {
            listener();
        }
    }

    private void Build(bool lasting, ResetCause cause)
    {
        foreach (var (part, window) in rows.Where(row => row.Part.Lasts == lasting))
        {
            var before = cause == ResetCause.PowerOn ? null : window.Model;
            window.Model = part.Build(new Slot(Die, part.Address, part.Interrupts, cause, before));
        }
    }

    private void OnStopped()
    {
        Die.Antenna.Tune(RadioMode.Off, 0);
        if (!Die.Node.KeepsPins)
        {
            Die.Terminals.Release();
        }
    }
}

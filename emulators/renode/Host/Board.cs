using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Text;
using Testbed.Core;
using Testbed.Devices;
using Testbed.Hardware;
using Testbed.Tracing;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>A node with its chip and devices. It takes the messages that are addressed to the node.</summary>
public sealed class Board
{
    private static readonly Catalogue<ChipDescription> Chips = new("chip");

    private readonly Func<Resume> awaitResume;
    private readonly Chip chip;
    private readonly Circuit devices;
    private readonly Tracer? tracer;
    private readonly ushort number;
    private readonly (uint Start, uint SizeBytes) ram;
    private readonly PriorityQueue<Action, (ulong TimeNs, long Order)> inputs = new();
    private readonly Alarm inputAlarm;
    private long inputCount;

    public Board(Link link, Func<Resume> awaitResume, int number, AddNode settings, byte[] image)
    {
        (this.awaitResume, this.number) = (awaitResume, (ushort)number);
        var name = settings.Chip;
        var description = Chips.Create(Encoding.UTF8.GetString(name).TrimEnd('\0'));
        Node = new Node(link, number, settings, description.Core);
        inputAlarm = Node.NewAlarm(TakeInput);
        Node.Stopped += AwaitInput;
        chip = new Chip(Node, description, settings, image);
        ram = description.Ram;
        Node.Attach(chip);
        devices = new Circuit(Node, chip.Die.Terminals);
        tracer = settings.MustSleep ? new Tracer(Node) : null; // only the testbed's own firmware must
    }

    public Node Node { get; }
    public int HeapIndex { get; set; }

    public CpuTime Sample(ulong atNs, bool countsRam)
    {
        devices.ReportCharges(number, atNs);
        return Node.Sample(atNs, countsRam ? chip.Die.Ram.CountWrittenBytes() : 0);
    }

    public void Receive(Kind kind, ulong timeNs, ReadOnlySpan<byte> body)
    {
        switch (kind)
        {
            case Kind.FrameStart when !Node.IsPowered: // it began in the instant in which the power went
                break;
            case Kind.FrameStart:
                chip.Radio.OnFrameStart(timeNs, Link.Read<FrameStart>(body, out var psdu).RssiDbm, psdu);
                break;
            case Kind.FrameAmended when Node.IsPowered:
                chip.Radio.OnFrameAmended(body);
                break;
            case Kind.FrameAmended:
                break;
            case Kind.FrameEnd:
                chip.Radio.OnFrameEnd(Link.Read<FrameEnd>(body, out _).Intact);
                break;
            case Kind.Measured:
                chip.Radio.OnMeasured(Link.Read<Measured>(body, out _));
                break;
            case Kind.EnergyChanged:
                chip.Die.Antenna.Energy.Add(timeNs, Link.Read<EnergyChanged>(body, out _).Milliwatts);
                if (Node.IsPowered)
                {
                    chip.Radio.OnEnergyChanged(timeNs);
                }
                break;
            case Kind.AddMemory:
                var memory = Link.Read<AddMemory>(body, out _);
                Node.Core.AddMemory(memory.Start, memory.SizeBytes);
                break;
            case Kind.FixRegister:
                var register = Link.Read<FixRegister>(body, out _);
                Node.FixRegister(register.Address, register.Value);
                break;
            case Kind.ProgramSettings:
                chip.Die.Find<ISettingsPage>().Program(body);
                break;
            case Kind.WatchConsoles:
                var port = Link.Read<WatchConsoles>(body, out _).TypedInto;
                chip.Die.Consoles.Watch(port, new Rtt(Node, ram, chip.Die.Image));
                break;
            case Kind.StartTracing:
                tracer!.Start();
                break;
            case Kind.SetDrift:
                var drift = Link.Read<SetDrift>(body, out _);
                (chip.Die.SleepDrift, chip.Die.FastDrift) = (new(drift.SleepPpm), new(drift.FastPpm));
                break;
            case Kind.AttachDevice:
                devices.Attach(body);
                break;
            case Kind.Peek:
                var peek = Link.Read<Peek>(body, out _);
                Node.Reporter.Send(new Peeked(), Node.Core.Memory(peek.Address, peek.Count));
                break;
            case Kind.SetTrap or Kind.Halt or Kind.Poke or Kind.SetRegister:
                Node.AttachDebugger(awaitResume).Receive(kind, body);
                break;
            default:
                inputs.Enqueue(Input(kind, body.ToArray()), (timeNs, inputCount++));
                AwaitInput();
                break;
        }
    }

    private Action Input(Kind kind, byte[] body) => kind switch
    {
        Kind.PowerOn => PowerOn,
        Kind.PowerOff => WhenPowered(PowerOff),
        Kind.Reset => WhenPowered(PressReset),
        Kind.ConsoleInput => WhenPowered(() => chip.Die.Consoles.Type(body)),
        Kind.SetDeviceInput => () => devices.SetInput(body),
        Kind.StartReadings => devices.StartReadings,
        _ => throw new SwitchExpressionException(kind),
    };

    private Action WhenPowered(Action action) => () =>
    {
        if (Node.IsPowered)
        {
            action();
        }
    };

    private void AwaitInput() =>
        inputAlarm.Set(inputs.TryPeek(out _, out var due) ? due.TimeNs : Protocol.NeverNs);

    private void TakeInput()
    {
        inputs.Dequeue()();
        AwaitInput();
    }

    private void PowerOn()
    {
        if (!Node.IsPowered)
        {
            Node.Reporter.SendNews(new PowerOn());
            devices.PowerOn();
            Node.Boot(ResetCause.PowerOn);
        }
    }

    private void PowerOff()
    {
        Node.Reporter.SendNews(new PowerOff());
        devices.PowerOff();
        Node.Stop();
    }

    private void PressReset()
    {
        Node.Reporter.SendNews(new Reset());
        Node.Boot(ResetCause.Pin);
    }
}

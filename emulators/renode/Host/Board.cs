using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Json;
using Testbed.Core;
using Testbed.Devices;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>A node with its chip and devices. It takes the messages that are addressed to the node.</summary>
public sealed class Board
{
    private static readonly Catalogue<ChipDescription> Chips = new("chip");
    private static readonly Catalogue<Device> DeviceKinds = new("device");

    private readonly Func<Resume> awaitResume;
    private readonly Chip chip;
    private readonly List<Device> devices = [];
    private readonly PriorityQueue<Action, (ulong TimeNs, long Order)> inputs = new();
    private readonly Alarm inputAlarm;
    private long inputCount;

    public Board(Link link, Func<Resume> awaitResume, int number, AddNode settings, byte[] image)
    {
        this.awaitResume = awaitResume;
        var name = settings.Chip;
        var description = Chips.Create(Encoding.UTF8.GetString(name).TrimEnd('\0'));
        Node = new Node(link, number, settings, description.Core);
        inputAlarm = Node.NewAlarm(TakeInput);
        Node.Stopped += AwaitInput;
        chip = new Chip(Node, description, settings, image);
        Node.Attach(chip);
    }

    public Node Node { get; }
    public int HeapPlace { get; set; }

    public CpuTime Sample(ulong atNs, bool countsRam) =>
        Node.Sample(atNs, countsRam ? chip.Die.Ram.CountWrittenBytes() : 0);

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
                break;
            case Kind.AddMemory:
                var memory = Link.Read<AddMemory>(body, out _);
                Node.Core.AddMemory(memory.Start, memory.SizeBytes);
                break;
            case Kind.FixRegister:
                var register = Link.Read<FixRegister>(body, out _);
                Node.FixRegister(register.Address, register.Value);
                break;
            case Kind.SetDrift:
                var drift = Link.Read<SetDrift>(body, out _);
                (chip.Die.SleepDrift, chip.Die.FastDrift) = (new(drift.SleepPpm), new(drift.FastPpm));
                break;
            case Kind.AttachDevice:
                AttachDevice(body);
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

    private void AttachDevice(ReadOnlySpan<byte> json)
    {
        var keys = JsonSerializer.Deserialize<Dictionary<string, string>>(json)!;
        var setup = new DeviceSetup(Node, chip.Die.Terminals, keys);
        devices.Add(DeviceKinds.Create(setup.Take("kind"), setup));
        setup.RefuseOtherKeys();
    }

    private Action Input(Kind kind, byte[] body) => kind switch
    {
        Kind.PowerOn => PowerOn,
        Kind.PowerOff => WhenPowered(PowerOff),
        Kind.Reset => WhenPowered(PressReset),
        Kind.ConsoleInput => WhenPowered(() => chip.Console.Type(body)),
        Kind.SetDeviceInput => () => SetDeviceInput(body),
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

    private void SetDeviceInput(byte[] body)
    {
        var input = Link.Read<SetDeviceInput>(body, out var name);
        if (input.Device >= devices.Count)
        {
            throw new SetupException($"there is no device number {input.Device}");
        }
        devices[input.Device].SetInput(Encoding.UTF8.GetString(name), input.Value);
    }

    private void PowerOn()
    {
        if (!Node.IsPowered)
        {
            Node.Reporter.SendNews(new PowerOn());
            devices.ForEach(device => device.PowerOn());
            Node.Boot(ResetCause.PowerOn);
        }
    }

    private void PowerOff()
    {
        Node.Reporter.SendNews(new PowerOff());
        Node.Stop();
    }

    private void PressReset()
    {
        Node.Reporter.SendNews(new Reset());
        Node.Boot(ResetCause.Pin);
    }
}

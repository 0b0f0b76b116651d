# The points at which a packet is made, moves on or dies. observers.h tells what is seen at each.

function(observe_ip)
    set(file net/ip6.cpp)
    insert(${file} Ip6::SendDatagram "aMessage.SetMulticastLoop(" "PORT_SEE(packet_made, &aMessage, 0, 0);")
    insert(${file} Ip6::SendDatagram "return error" "if (error) { PORT_SEE(sending_fail, 0, error, 0); }")
    insert(${file} Ip6::HandleDatagram "aMessagePtr->SetOffset("
        "PORT_SEE(packet_routed, aMessagePtr.Get(), receive, forwardThread);"
    )
    insert(net/udp6.cpp Udp::HandlePayload "VerifyOrExit(socket" "if (!socket) { PORT_SEE(no_socket, 0, 0, 0); }")
    set(no_buffers "PORT_SEE(sending_fail, 0, kErrorNoBufs, 0);")
    insert(net/icmp6.cpp Icmp::HandleEchoRequest "LogDebg(" "${no_buffers}")
    insert(net/icmp6.cpp Icmp::HandleEchoRequest "FreeMessageOnError(" "if (error == kErrorNoBufs) { ${no_buffers} }")
endfunction()

function(observe_queue)
    set(file thread/mesh_forwarder.cpp)
    set(dropped "PORT_SEE(message_dropped, &aMessage,")
    insert(${file} MeshForwarder::Stop "mSendQueue." "PORT_SEE(forwarding_stop, 0, 0, 0);")
    insert(${file} MeshForwarder::UpdateEcnOrDrop "FinalizeMessageDirectTx(" "${dropped} PORT_AGED, 0);")
    insert(${file} MeshForwarder::ApplyDirectTxQueueLimit "FinalizeMessageDirectTx(" "${dropped} PORT_QUEUE_FULL, 0);")
    insert(${file} MeshForwarder::FinalizeAndRemoveMessage "LogMessage(" "${dropped} PORT_EVICTED, 0);")
    insert(${file} MeshForwarder::PrepareNextDirectTransmission "FinalizeMessageDirectTx("
        "PORT_SEE(message_dropped, curMessage, PORT_UNROUTABLE, error);"
    )
    insert(${file} MeshForwarder::RemoveMessageIfNoPendingTx "mSendQueue." "PORT_SEE(message_freed, &aMessage, 0, 0);")
    foreach(device ftd mtd)
        insert(thread/mesh_forwarder_${device}.cpp MeshForwarder::SendMessage "mSendQueue."
            "PORT_SEE(message_queued, &message, 0, 0);"
        )
    endforeach()
    insert(thread/mesh_forwarder_ftd.cpp MeshForwarder::HandleResolved "FinalizeMessageDirectTx("
        "PORT_SEE(message_dropped, &message, PORT_UNRESOLVED, 0);"
    )
endfunction()

function(observe_sending)
    set(file thread/mesh_forwarder.cpp)
    insert(${file} MeshForwarder::PrepareEmptyFrame "\n}" "PORT_SEE(frame_built, &aFrame, 0, 0);")
    insert(${file} MeshForwarder::PrepareDataFrame "return nextOffset"
        "PORT_SEE(frame_built, &aFrame, static_cast<otMessage *>(&aMessage), origMsgOffset | nextOffset << 16);"
    )
    insert(thread/mesh_forwarder_ftd.cpp MeshForwarder::SendMesh "\n}"
        "PORT_SEE(frame_built, &aFrame, static_cast<otMessage *>(&aMessage), 0);"
    )
    insert(${file} MeshForwarder::HandleSentFrame "UpdateSendMessage(" "PORT_SEE(frame_finished, &aFrame, aError, 0);")
    set(file thread/indirect_sender.cpp)
    insert(${file} IndirectSender::PrepareDataFrame "nextOffset = " "PORT_SEE(child_served, 0, 0, 0);")
    insert(${file} IndirectSender::HandleSentFrameToChild "switch (" "PORT_SEE(frame_finished, &aFrame, aError, 1);")
endfunction()

function(observe_receiving)
    insert(mac/mac.cpp Mac::HandleReceivedFrame "LogFrameRxFailure(" "PORT_SEE(frame_refused, aFrame, error, 0);")
    set(file thread/mesh_forwarder.cpp)
    set(dropped "PORT_SEE(frame_dropped, 0,")
    insert(${file} MeshForwarder::HandleReceivedFrame "switch (" "PORT_SEE(frame_taken, &aFrame, 0, 0);")
    insert(${file} MeshForwarder::HandleLowpanHc "LogLowpanHcFrameDrop(" "${dropped} PORT_UNFRAGMENTED, error);")
    insert(${file} MeshForwarder::HandleFragment "LogFragmentFrameDrop(" "${dropped} PORT_FRAGMENT, error);")
    insert(${file} MeshForwarder::HandleFragment "mReassemblyList.Enqueue(" "PORT_SEE(reassembly_begin, message, 0, 0);")
    insert(${file} MeshForwarder::HandleFragment "mReassemblyList.Dequeue(" "PORT_SEE(message_freed, message, 0, 0);")
    insert(${file} MeshForwarder::ClearReassemblyList "LogMessage("
        "PORT_SEE(message_dropped, &message, PORT_REASSEMBLY_CLEARED, 0);"
    )
    insert(${file} MeshForwarder::UpdateReassemblyList "LogMessage("
        "PORT_SEE(message_dropped, &message, PORT_REASSEMBLY_LATE, 0);"
    )
    set(file thread/mesh_forwarder_ftd.cpp)
    insert(${file} MeshForwarder::HandleMesh "else if (meshHeader"
        "else if (meshHeader.GetHopsLeft() == 0) { ${dropped} PORT_HOPS_USED, 0); }"
    )
    insert(${file} MeshForwarder::HandleMesh "LogInfo(" "${dropped} PORT_RELAYED, error);")
endfunction()

function(add_observers)
    foreach(file mac/mac net/icmp6 net/udp6 thread/indirect_sender thread/mesh_forwarder_ftd thread/mesh_forwarder_mtd)
        patch(${file}.cpp)
    endforeach()
    observe_ip()
    observe_queue()
    observe_sending()
    observe_receiving()
    return(PROPAGATE sources)
endfunction()

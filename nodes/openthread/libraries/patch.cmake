# Our changes to OpenThread, each in a copy of its file.

# Puts a statement at the start of each of these functions, and the copy into the list `sources`.
function(patch file)
    file(READ ${OPENTHREAD_SOURCE}/src/core/${file} text)
    set(at 1)
    while(at LESS ARGC)
        math(EXPR next "${at} + 1")
        set(opening "(\n[A-Za-z0-9_]+ ${ARGV${at}}\\([^)]*\\)( const)?\n{)")
        if(NOT text MATCHES "${opening}")
            message(FATAL_ERROR "This OpenThread has no ${ARGV${at}} in src/core/${file} to patch")
        endif()
        string(REGEX REPLACE "${opening}" "\\1 ${ARGV${next}}" text "${text}")
        math(EXPR at "${at} + 2")
    endwhile()
    # A file names its own header without the folder, which the copy does not lie in.
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET file STEM name)
    string(REPLACE "#include \"${name}.hpp\"" "#include \"${folder}/${name}.hpp\"" text "${text}")
    string(REPLACE "#include \"mesh_forwarder.hpp\"" "#include \"thread/mesh_forwarder.hpp\"" text "${text}")
    file(WRITE ${PROJECT_BINARY_DIR}/src/core/${file} "#include <hooks.h>\n#line 1\n${text}")
    list(TRANSFORM sources REPLACE "^.*/src/core/${file}$" ${PROJECT_BINARY_DIR}/src/core/${file})
    return(PROPAGATE sources)
endfunction()

# Puts a statement before the first `anchor` in a function, in the copy that `patch` has made.
function(insert file function anchor statement)
    set(copy ${PROJECT_BINARY_DIR}/src/core/${file})
    file(READ ${copy} text)
    string(REGEX MATCH "\n[A-Za-z0-9_]+ \\*?${function}\\(" opening "${text}")
    string(FIND "${text}" "${opening}" start)
    string(SUBSTRING "${text}" ${start} -1 rest)
    string(FIND "${rest}" "\n}" size)
    string(FIND "${rest}" "${anchor}" at)
    if(NOT opening OR at LESS 0 OR at GREATER size)
        message(WARNING "This OpenThread has no `${anchor}` in ${function} of src/core/${file}")
        set_property(GLOBAL PROPERTY LACKS_AN_ANCHOR ON)
        return()
    endif()
    math(EXPR at "${start} + ${at}")
    string(SUBSTRING "${text}" 0 ${at} before)
    string(SUBSTRING "${text}" ${at} -1 after)
    file(WRITE ${copy} "${before}${statement} ${after}")
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/observers.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/faster.cmake)

# Pointers take more of a buffer on the host. It grows by as much, so that it holds what the chip's holds.
function(size_buffers_as_on_chip)
    file(READ ${OPENTHREAD_SOURCE}/src/core/common/message.hpp text)
    set(names kBufferDataSize kHeadBufferDataSize)
    set(values
        "kBufferSize - 4"
        "kBufferDataSize - (offsetof(Metadata, mTimestamp) + sizeof(TimeMilli) + 4 * 4 + (sizeof(RssAverager) \
+ sizeof(LqiAverager) + OPENTHREAD_FTD * (OPENTHREAD_CONFIG_MLE_MAX_CHILDREN + 7) / 8 + 3) / 4 * 4)"
    )
    foreach(name value IN ZIP_LISTS names values)
        if(NOT text MATCHES "uint16_t ${name} +=")
            message(FATAL_ERROR "This OpenThread has no ${name} in src/core/common/message.hpp to patch")
        endif()
        string(REGEX REPLACE "(uint16_t ${name} +=)[^;]*" "\\1 ${value}" text "${text}")
    endforeach()
    file(WRITE ${PROJECT_BINARY_DIR}/src/core/common/message.hpp "${text}")

    # Prepending moves the first buffer's bytes to the end of a plain one, which now lies elsewhere.
    set(copy ${PROJECT_BINARY_DIR}/src/core/common/message.cpp)
    set(moved_to "newBuffer->mBuffer.mHead.mData")
    file(READ ${copy} text)
    if(NOT text MATCHES "${moved_to}")
        message(FATAL_ERROR "This OpenThread has no ${moved_to} in src/core/common/message.cpp to patch")
    endif()
    string(REPLACE "${moved_to}" "newBuffer->GetData() + (kBufferDataSize - kHeadBufferDataSize)" text "${text}")
    file(WRITE ${copy} "${text}")
endfunction()

function(patch_openthread)
    patch(net/ip6.cpp
        Ip6::HandleDatagram "if (port_drops_packet(aMessagePtr.Get())) { return kErrorDrop; }"
    )
    # A frame that was pre-empted stays at the head of the queue, and is built again after the child's.
    if(PART STREQUAL ftd)
        set(undelay "mDelayNextTx = false; ")
    endif()
    patch(thread/mesh_forwarder.cpp
        MeshForwarder::UpdateEcnOrDrop "if (!port_manages_queue()) { return kErrorNone; }"
        MeshForwarder::FinalizeMessageDirectTx "port_message_left_queue(aError);"
        MeshForwarder::HandleSentFrame
        "if (port_frame_was_preempted()) { mSendBusy = false; ${undelay}mScheduleTransmissionTask.Post(); return; }"
    )
    patch(thread/mle.cpp Mle::ParentSearch::SetEnabled "aEnabled = aEnabled && port_searches_for_parent();")
    # With CSL on a radio that times its own reception, OpenThread goes idle without telling the radio.
    patch(mac/sub_mac.cpp SubMac::Sleep "IgnoreError(Get<Radio>().Sleep());")
    patch(mac/mac_types.cpp ExtAddress::GenerateRandom "if (port_chooses_address(m8)) { return; }")
    patch(thread/child_table.cpp ChildTable::Restore "if (port_defers_children(this)) { return; }")
    patch(common/message.cpp MessagePool::GetTotalBufferCount "return port_buffer_count();")
    patch(crypto/aes_ccm.cpp
        AesCcm::Init "port_cipher_begins();"
        AesCcm::Finalize "port_cipher_t cipher;"
    )
    add_observers()
    make_faster()
    if(NOT CMAKE_CROSSCOMPILING)
        size_buffers_as_on_chip()
    endif()
    return(PROPAGATE sources)
endfunction()

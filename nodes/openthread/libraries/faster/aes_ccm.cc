// CCM with as much of a block at a time as there is. A full block of the MIC's chain waits for more bytes.
#include <xor.h>

#include "common/num_utils.hpp"

namespace ot {
namespace Crypto {

void AesCcm::Header(const void *header, uint32_t size) {
    OT_ASSERT(mHeaderCur + size <= mHeaderLength);
    mHeaderCur += size;
    auto *bytes = static_cast<const uint8_t *>(header);
    for (uint32_t run; size; bytes += run, size -= run) {
        if (mBlockLength == sizeof mBlock) {
            mEcb.Encrypt(mBlock, mBlock);
            mBlockLength = 0;
        }
        run = Min<uint32_t>(size, sizeof mBlock - mBlockLength);
        xor_bytes(mBlock + mBlockLength, mBlock + mBlockLength, bytes, run);
        mBlockLength += run;
    }
    if (mHeaderCur == mHeaderLength && mBlockLength) {
        mEcb.Encrypt(mBlock, mBlock);
        mBlockLength = 0;
    }
}

void AesCcm::Payload(void *plain_text, void *cipher_text, uint32_t size, Mode mode) {
    OT_ASSERT(mPlainTextCur + size <= mPlainTextLength);
    mPlainTextCur += size;
    auto *plain = static_cast<uint8_t *>(plain_text), *cipher = static_cast<uint8_t *>(cipher_text);
    for (uint32_t run; size; plain += run, cipher += run, size -= run) {
        if (mCtrLength == sizeof mCtrPad) {
            for (unsigned digit = sizeof mCtr - 1; digit > mNonceLength && !++mCtr[digit]; digit--) {
            }
            mEcb.Encrypt(mCtr, mCtrPad);
            mCtrLength = 0;
        }
        if (mBlockLength == sizeof mBlock) {
            mEcb.Encrypt(mBlock, mBlock);
            mBlockLength = 0;
        }
        run = Min<uint32_t>(size, sizeof mBlock - Max(mBlockLength, mCtrLength));
        if (mode == kDecrypt) {
            xor_bytes(plain, cipher, mCtrPad + mCtrLength, run);
        }
        xor_bytes(mBlock + mBlockLength, mBlock + mBlockLength, plain, run);
        if (mode == kEncrypt) {
            xor_bytes(cipher, plain, mCtrPad + mCtrLength, run);
        }
        mBlockLength += run;
        mCtrLength += run;
    }
    if (mPlainTextCur >= mPlainTextLength) {
        if (mBlockLength) {
            mEcb.Encrypt(mBlock, mBlock);
        }
        memset(mCtr + 1 + mNonceLength, 0, sizeof mCtr - 1 - mNonceLength); // the tag takes count 0
    }
}

} // namespace Crypto
} // namespace ot

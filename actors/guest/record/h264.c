#include "actors/guest/record/h264.h"

#include <wels/codec_api.h>

#define QUANTISER 27 /* small text stays sharp */

struct h264 {
    ISVCEncoder *codec;
};

static void choose(SEncParamExt *params, const struct planes *planes, int fps)
{
    params->iUsageType = CAMERA_VIDEO_REAL_TIME; /* the mode for screens takes twice the time */
    params->iPicWidth = planes->width;
    params->iPicHeight = planes->height;
    params->fMaxFrameRate = (float)fps;
    params->iRCMode = RC_OFF_MODE;
    params->iComplexityMode = LOW_COMPLEXITY;
    params->uiIntraPeriod = 0;
    params->eSpsPpsIdStrategy = CONSTANT_ID;
    params->iMultipleThreadIdc = 1;
    params->iLoopFilterDisableIdc = 1;
    params->bEnableFrameSkip = false;
    params->bEnableAdaptiveQuant = false;
    params->bEnableBackgroundDetection = false;
    params->bEnableSceneChangeDetect = false;

    SSpatialLayerConfig *layer = &params->sSpatialLayers[0];
    layer->iVideoWidth = planes->width;
    layer->iVideoHeight = planes->height;
    layer->fFrameRate = (float)fps;
    layer->iDLayerQp = QUANTISER;
    layer->bVideoSignalTypePresent = true;
    layer->bColorDescriptionPresent = true;
    layer->uiColorPrimaries = CP_BT709;
    layer->uiTransferCharacteristics = TRC_IEC61966_2_1; /* sRGB */
    layer->uiColorMatrix = CM_BT709;
}

struct h264 *h264_new(const struct planes *planes, int fps, struct error *err)
{
    struct h264 *encoder = xalloc(sizeof(*encoder));
    if (WelsCreateSVCEncoder(&encoder->codec) == 0) {
        ISVCEncoder *codec = encoder->codec;
        SEncParamExt params;
        (*codec)->SetOption(codec, ENCODER_OPTION_TRACE_LEVEL, &(int){WELS_LOG_ERROR});
        (*codec)->GetDefaultParams(codec, &params);
        choose(&params, planes, fps);
        if ((*codec)->InitializeExt(codec, &params) == cmResultSuccess)
            return encoder;
    }
    error_fill(err, ERROR_UNSUPPORTED, "OpenH264 cannot encode %dx%d; give a smaller max_edge",
               planes->width, planes->height);
    h264_free(encoder);
    return NULL;
}

bool h264_encode(struct h264 *encoder, const struct planes *planes, bool key, struct buf *out,
                 struct error *err)
{
    ISVCEncoder *codec = encoder->codec;
    const SSourcePicture source = {
        .iColorFormat = videoFormatI420,
        .iStride = {planes->width, planes->width / 2, planes->width / 2},
        .pData = {planes->y, planes->u, planes->v},
        .iPicWidth = planes->width,
        .iPicHeight = planes->height,
    };
    SFrameBSInfo frame = {0};
    if (key)
        (*codec)->ForceIntraFrame(codec, true);
    int status = (*codec)->EncodeFrame(codec, &source, &frame);
    if (status != cmResultSuccess || frame.eFrameType == videoFrameTypeSkip)
        return error_set(err, ERROR_INTERNAL, "OpenH264 failed on a frame, with status %d", status);
    for (int i = 0; i < frame.iLayerNum; i++) {
        const SLayerBSInfo *layer = &frame.sLayerInfo[i];
        size_t size = 0;
        for (int unit = 0; unit < layer->iNalCount; unit++)
            size += (size_t)layer->pNalLengthInByte[unit];
        buf_add(out, layer->pBsBuf, size);
    }
    return true;
}

void h264_free(struct h264 *encoder)
{
    if (encoder && encoder->codec) {
        (*encoder->codec)->Uninitialize(encoder->codec);
        WelsDestroySVCEncoder(encoder->codec);
    }
    free(encoder);
}

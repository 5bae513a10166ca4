#include "autotune/workload.h"

#include "codegen/variant.h"
#include "config/element_type.h"

Point Workload_getPoint(const Sweep *sweep) {
    Point point = Point_createDefault();
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (sweep->values[id].count)
            Point_setValue(&point, id, sweep->values[id].items[0]);
    return point;
}

static void setDefault(Sweep *sweep, KnobId id, double value) {
    if (!sweep->values[id].count)
        ValueList_addNumber(&sweep->values[id], value);
}

void Workload_applyDefaults(Sweep *sweep, const Indices *indices, bool isForTorch) {
    const Point point = Workload_getPoint(sweep);
    if (Point_getCallUnsupportedReason(&point))
        return;
    setDefault(sweep, KNOB_TIMING, TIMING_CALL);
    if (isForTorch || Element_getInfo(&point).isFloat || point.width > 1)
        setDefault(sweep, KNOB_OPERAND, OPERAND_LOADED);
    if (point.indexbits == KNOB_AUTO && sweep->values[KNOB_INDEXBITS].count == 1)
        ValueList_free(&sweep->values[KNOB_INDEXBITS]);
    const uint32_t fileBits = indices ? indices->indexBits : 0;
    if (isForTorch) // index_add_ takes only int32 and int64
        setDefault(sweep, KNOB_INDEXBITS, fileBits == 32 ? 32 : 64);
    else
        setDefault(sweep, KNOB_INDEXBITS, fileBits ? fileBits : 32);
}

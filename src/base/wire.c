#include "base/wire.h"

void xf_put_varint(xf_buffer *out, uint64_t value) {
  uint8_t bytes[10];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7) bytes[size++] = (uint8_t)(value | 0x80);
  bytes[size++] = (uint8_t)value;
  xf_put_bytes(out, bytes, size);
}

static void put_tag(xf_buffer *out, uint32_t number, xf_wire_type type) {
  xf_put_varint(out, (uint64_t)number << 3 | type);
}

void xf_put_varint_field(xf_buffer *out, uint32_t number, uint64_t value) {
  put_tag(out, number, XF_WIRE_VARINT);
  xf_put_varint(out, value);
}

void xf_put_double_field(xf_buffer *out, uint32_t number, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  put_tag(out, number, XF_WIRE_FIXED64);
  for (size_t i = 0; i < sizeof bits; i++) xf_put_char(out, (char)(bits >> (8 * i)));
}

void xf_put_bytes_head(xf_buffer *out, uint32_t number, uint64_t size) {
  put_tag(out, number, XF_WIRE_BYTES);
  xf_put_varint(out, size);
}

void xf_put_bytes_field(xf_buffer *out, uint32_t number, xf_str bytes) {
  xf_put_bytes_head(out, number, bytes.size);
  xf_put_bytes(out, bytes.data, bytes.size);
}

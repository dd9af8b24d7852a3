// A quicker read of `value.slice<Stop, Start>()` for CXXRTL's runtime.
// The runtime's own shifts the whole value, in a type of its own for every offset. With a sample of
// thousands of bits, that takes most of the compiler's memory and of the simulation's time.
#include <cxxrtl/cxxrtl.h>

namespace cxxrtl {

__attribute__((optimize(2))) void copy_bits(const chunk_t *from, size_t start, size_t bits, chunk_t *to) {
  const size_t last = (start + bits - 1) / 32;
  for (size_t n = 0, source = start / 32; 32 * n < bits; n++, source++)
    to[n] = (from[source] | (source < last ? uint64_t(from[source + 1]) << 32 : 0)) >> start % 32;
  if (bits % 32) to[bits / 32] &= (chunk_t(1) << bits % 32) - 1;
}

template <size_t Bits, size_t Stop, size_t Start>
struct slice_expr<value<Bits>, Stop, Start> : expr_base<slice_expr<value<Bits>, Stop, Start>> {
  static constexpr size_t bits = Stop - Start + 1;
  value<Bits> &whole;

  slice_expr(value<Bits> &whole) : whole(whole) {}

  CXXRTL_ALWAYS_INLINE value<bits> val() const {
    value<bits> part;
    // A call for each slice of a narrow value would make a stream core six times as slow.
    if (Bits <= 128 && Start / 32 == Stop / 32)
      part.data[0] = whole.data[Start / 32] >> Start % 32 & value<bits>::msb_mask;
    else
      copy_bits(whole.data, Start, bits, part.data);
    return part;
  }
  operator value<bits>() const { return val(); }

  slice_expr &operator=(const value<bits> &part) {
    whole = whole.template blit<Stop, Start>(part);
    return *this;
  }
};

}  // namespace cxxrtl

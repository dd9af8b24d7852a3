// `driver FIRST STOP` plays those phases in the current folder to the CXXRTL model in core.cpp, and writes
// the traces. phases.py describes the files. With -DWAVES it also writes waves.vcd, and -DLOADS is for
// phases with an image for the load port.
#include <cstdio>
#include <cstdlib>

#include "cxxrtl_slices.h"
#include "core.cpp"
#ifdef WAVES
#include <cxxrtl/cxxrtl_vcd.h>
#endif

namespace {

enum : uint8_t { IDLE = 1, STALL = 2 };
enum : uint8_t { RESET = 1, S_VALID = 2, S_READY = 4, M_VALID = 8, M_READY = 16, M_LAST = 32 };

struct Header {
  uint32_t reset_cycles, beats_to_accept, results_to_take, tail_cycles, patience, pauses, beats, data_bytes;
  uint32_t image_bytes;
};

void check(bool succeeded, const char *what) {
  if (succeeded) return;
  std::perror(what);
  std::exit(1);
}

FILE *open_file(unsigned phase, const char *suffix, const char *mode) {
  char name[32];
  std::snprintf(name, sizeof name, "%u.%s", phase, suffix);
  return std::fopen(name, mode);
}

// CXXRTL makes a port a `wire` or a `value`, depending on what drives it.
template <size_t Bits> value<Bits> &read(value<Bits> &port) { return port; }
template <size_t Bits> value<Bits> &read(wire<Bits> &port) { return port.curr; }
template <class Port> bool is_high(Port &port) { return read(port).data[0]; }

template <size_t Bits> void drive(value<Bits> &port, const uint8_t *bytes, uint8_t flip) {
  for (auto &chunk : port.data) chunk = 0;
  for (size_t n = 0; n < Bits / 8; n++) port.data[n / 4] |= uint32_t(bytes[n] ^ flip) << (8 * (n % 4));
}

template <size_t Bits> void record(const value<Bits> &port, FILE *file) {
  for (size_t n = 0; n < Bits / 8; n++) std::fputc(port.data[n / 4] >> (8 * (n % 4)) & 0xff, file);
}

cxxrtl_design::p_top core;  // static: a large core overflows the stack

#ifdef WAVES
constexpr bool DUMPS_WAVES = true;

void dump_waves() {
  static cxxrtl::debug_items items;
  static cxxrtl::vcd_writer writer;
  static FILE *file = std::fopen("waves.vcd", "wb");
  static uint64_t time = 0;
  check(file, "waves.vcd");
  if (time == 0) {
    core.debug_info(&items, nullptr, "top ");
    writer.timescale(1, "ns");
    writer.add_without_memories(items);
  }
  writer.sample(time);
  time += 5;
  check(std::fputs(writer.buffer.c_str(), file) >= 0, "waves.vcd");
  writer.buffer.clear();
}
#else
constexpr bool DUMPS_WAVES = false;

void dump_waves() {}
#endif

void settle(bool clock) {
  core.p_aclk.data[0] = clock;
  core.step();
  dump_waves();
}

// Inlined, the commit need not work out whether anything changed, which is a third of a small core's time.
__attribute__((flatten)) void commit() { core.commit(); }

// One clock cycle. `observe` sees the outputs as they are just before the rising edge.
template <class Observer> void tick(Observer observe) {
  // Where the logic settles in one pass, the edge's own pass gives those outputs, which halves the work.
  static const bool one_pass = !DUMPS_WAVES && core.eval();
  if (one_pass) {
    core.p_aclk.data[0] = true;
    core.eval();
    observe();
    core.p_aclk.data[0] = false;
    commit();
  } else {
    settle(false);
    observe();
    settle(true);
  }
}

#ifdef LOADS
// Sends the image, then waits for the verdict. A port that hangs is given up, which the status then shows.
void load(const Header &phase, const uint8_t *image) {
  if (phase.image_bytes == 0) return;
  core.p_aresetn.data[0] = true;
  core.p_s__axis__tvalid.data[0] = false;
  for (uint32_t sent = 0, quiet = 0; sent <= phase.image_bytes && quiet <= phase.patience;) {
    const bool valid = sent < phase.image_bytes;
    core.p_s__load__tdata.data[0] = valid ? image[sent] : 0;
    core.p_s__load__tvalid.data[0] = valid;
    core.p_s__load__tlast.data[0] = sent + 1 == phase.image_bytes;
    bool ready;
    tick([&] { ready = is_high(core.p_s__load__tready); });
    sent += ready;
    quiet = ready ? 0 : quiet + 1;
  }
  core.p_s__load__tvalid.data[0] = false;
}

void record_model(FILE *file) {
  const auto hash = read(core.p_model__hash).template get<uint64_t>();
  std::fprintf(file, "%u %llu", unsigned(read(core.p_model__status).data[0]), (unsigned long long)hash);
}
#else
void load(const Header &, const uint8_t *) {}
void record_model(FILE *) {}
#endif

// Returns false if the core hung, or gave more results than it took beats.
bool play(const Header &phase, const uint8_t *pauses, FILE *flags, FILE *cycles, FILE *results) {
  const uint8_t *lasts = pauses + phase.pauses, *data = lasts + phase.beats;
  const size_t beat_bytes = phase.data_bytes / phase.beats;
  uint32_t accepted = 0, taken = 0, quiet = 0, tail = phase.tail_cycles;
  bool valid = false;
  uint8_t before = 0;
  for (uint64_t cycle = 0;; cycle++) {
    const bool has_enough = accepted >= phase.beats_to_accept && taken >= phase.results_to_take;
    if (has_enough && tail-- == 0) return true;
    if (quiet > phase.patience || taken > accepted) return false;

    const bool reset = cycle < phase.reset_cycles;
    const uint8_t pause = reset ? IDLE | STALL : pauses[(cycle - phase.reset_cycles) % phase.pauses];
    const size_t beat = accepted % phase.beats;
    const bool ready = !(pause & STALL);
    valid = valid || (accepted < phase.beats && !(pause & IDLE));
    drive(core.p_s__axis__tdata, data + beat * beat_bytes, valid ? 0 : 0xff);  // an idle bus carries nonsense
    core.p_s__axis__tlast.data[0] = lasts[beat] ^ !valid;
    core.p_s__axis__tvalid.data[0] = valid;
    core.p_m__axis__tready.data[0] = ready;
    core.p_aresetn.data[0] = !reset;
    bool s_ready, m_valid;
    tick([&] {
      s_ready = is_high(core.p_s__axis__tready);
      m_valid = is_high(core.p_m__axis__tvalid);
      const uint8_t found = reset * RESET | valid * S_VALID | s_ready * S_READY | m_valid * M_VALID |
                            ready * M_READY | is_high(core.p_m__axis__tlast) * M_LAST;
      if ((found | before) & (RESET | M_VALID) || (valid && s_ready)) {
        std::fputc(found, flags);
        std::fwrite(&cycle, sizeof cycle, 1, cycles);
      }
      before = found;
      if (m_valid && !reset) record(read(core.p_m__axis__tdata), results);
    });

    accepted += valid && s_ready;
    taken += m_valid && ready;
    quiet = reset || (valid && s_ready) || (m_valid && ready) ? 0 : quiet + 1;
    valid = valid && !s_ready;
  }
}

}  // namespace

int main(int, char **arguments) {
  for (int index = std::atoi(arguments[1]); index < std::atoi(arguments[2]); index++) {
    FILE *file = open_file(index, "phase", "rb");
    check(file, "reading a phase");
    Header phase;
    check(std::fread(&phase, sizeof phase, 1, file) == 1, "reading a phase");
    const size_t size = size_t(phase.pauses) + phase.beats + phase.data_bytes + phase.image_bytes;
    uint8_t *arrays = new uint8_t[size];
    check(std::fread(arrays, size, 1, file) == 1, "reading a phase");
    std::fclose(file);

    FILE *flags = open_file(index, "flags", "wb"), *results = open_file(index, "results", "wb");
    FILE *cycles = open_file(index, "cycles", "wb"), *model = open_file(index, "model", "wb");
    check(flags && cycles && results && model, "writing a trace");
    load(phase, arrays + size - phase.image_bytes);
    const bool finished = play(phase, arrays, flags, cycles, results);
    record_model(model);
    for (FILE *trace : {flags, cycles, results, model}) check(std::fclose(trace) == 0, "writing a trace");
    delete[] arrays;
    if (!finished) break;
  }
}

// A small query engine that embeds libmini, and keeps memory, threads and I/O to itself. It stores
// a table of sales and answers
//
//   SELECT count(*), sum(cents) FROM sales WHERE day >= 100 AND day < 160
//
// by pruning, and then scanning splits in parallel. docs/embedding.md walks through it.
#include <mini.h>

#include <algorithm>
#include <array>
#include <future>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "host_services.h"

namespace {

constexpr int64_t kRows = 2'000'000;
constexpr int64_t kRowsPerDay = 2'000;
constexpr int64_t kBatchRows = 100'000;
constexpr int64_t kFirstDay = 100;
constexpr int64_t kStopDay = 160;
constexpr uint32_t kThreads = 4;
constexpr size_t kSplits = 32;

int64_t DayOf(int64_t row) { return row / kRowsPerDay; }
int64_t CentsOf(int64_t row) { return row * 7919 % 100'003; }

// ---- Handles and errors, the C++ way ------------------------------------------------------------

template <auto End>
struct Ender {
  template <typename T>
  void operator()(T *handle) const {
    End(handle);
  }
};
using Context = std::unique_ptr<mini_context, Ender<mini_context_release>>;
using Writer = std::unique_ptr<mini_writer, Ender<mini_writer_close>>;
using File = std::unique_ptr<mini_file, Ender<mini_file_close>>;
using Scan = std::unique_ptr<mini_scan, Ender<mini_scan_close>>;

// Calls a function whose last parameter is a mini_error, and throws if it fails.
template <typename Function, typename... Arguments>
void Call(Function function, Arguments... arguments) {
  mini_error err;
  const mini_status status = function(arguments..., &err);
  if (status != MINI_OK) {
    throw std::runtime_error(std::string(mini_status_name(status)) + ": " + err.message);
  }
}

// Likewise for a function that makes a handle.
template <typename Handle, typename Function, typename... Arguments>
Handle Make(Function function, Arguments... arguments) {
  typename Handle::pointer handle = nullptr;
  Call(function, arguments..., &handle);
  return Handle(handle);
}

// Likewise for a function that gives ranges.
template <typename Function, typename... Arguments>
std::vector<mini_range> Ranges(Function function, Arguments... arguments) {
  mini_ranges ranges{};
  Call(function, arguments..., &ranges);
  const std::unique_ptr<mini_ranges, Ender<mini_ranges_free>> owner(&ranges);
  return {ranges.items, ranges.items + ranges.count};
}

void Expect(bool condition, const char *what) {
  if (!condition) throw std::runtime_error(std::string("expected that ") + what);
}

Context MakeContext(MemoryPool &memory, ThreadPool &threads) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = memory.allocator();
  options.executor = threads.executor();
  options.threads = kThreads;
  options.memory_limit = 256 << 20;
  return Make<Context>(mini_context_create, &options);
}

// ---- Writing ------------------------------------------------------------------------------------

// Arrow's release callback, for a struct that owns nothing itself.
template <typename ArrowStruct>
void MarkReleased(ArrowStruct *arrow) {
  arrow->release = nullptr;
}

ArrowSchema Field(const char *name, const char *format) {
  ArrowSchema field{};
  field.name = name;
  field.format = format;
  field.release = MarkReleased;
  return field;
}

// What one exported batch owns. The writer does not copy a batch: it releases it once encoded.
struct BatchStorage {
  std::array<std::vector<int64_t>, 2> values;
  std::array<std::array<const void *, 2>, 2> buffers{};
  std::array<ArrowArray, 2> columns{};
  std::array<ArrowArray *, 2> children{};
  const void *validity = nullptr;
};

ArrowArray ExportBatch(int64_t first_row) {
  auto storage = std::make_unique<BatchStorage>();
  for (int64_t row = first_row; row < first_row + kBatchRows; row++) {
    storage->values[0].push_back(DayOf(row));
    storage->values[1].push_back(CentsOf(row));
  }
  for (size_t i = 0; i < storage->columns.size(); i++) {
    ArrowArray &column = storage->columns[i];
    storage->buffers[i] = {nullptr, storage->values[i].data()};
    column.length = kBatchRows;
    column.n_buffers = 2;
    column.buffers = storage->buffers[i].data();
    column.release = MarkReleased;
    storage->children[i] = &column;
  }

  ArrowArray batch{};
  batch.length = kBatchRows;
  batch.n_buffers = 1;
  batch.buffers = &storage->validity;
  batch.n_children = 2;
  batch.children = storage->children.data();
  batch.private_data = storage.release();
  batch.release = [](ArrowArray *self) {
    delete static_cast<BatchStorage *>(self->private_data);
    self->release = nullptr;
  };
  return batch;
}

void WriteSales(StoredObject &object, mini_context *context) {
  ArrowSchema day = Field("day", "l");
  ArrowSchema cents = Field("cents", "l");
  std::array<ArrowSchema *, 2> fields = {&day, &cents};
  ArrowSchema schema = Field("", "+s");
  schema.n_children = 2;
  schema.children = fields.data();

  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = context;
  const mini_sink sink = object.sink();
  const auto writer = Make<Writer>(mini_writer_open, &sink, &schema, &options);
  for (int64_t row = 0; row < kRows; row += kBatchRows) {
    ArrowArray batch = ExportBatch(row);
    Call(mini_writer_write, writer.get(), &batch, &schema);
  }
  Call(mini_writer_finish, writer.get());
}

// ---- The query ----------------------------------------------------------------------------------

struct Totals {
  int64_t count = 0;
  int64_t cents = 0;

  // Pruning only narrows the search, so the engine still applies its filter to each row.
  void AddIfMatching(int64_t day, int64_t row_cents) {
    if (day < kFirstDay || day >= kStopDay) return;
    count++;
    cents += row_cents;
  }
};

mini_value Integer(int64_t number) {
  mini_value value{};
  value.kind = MINI_VALUE_INT;
  value.as_int = number;
  return value;
}

std::vector<mini_range> Prune(mini_file *file, const mini_read_options &options) {
  const mini_value first = Integer(kFirstDay);
  const mini_value stop = Integer(kStopDay);
  const std::array<mini_predicate, 2> filter = {{
      {"day", 0, MINI_GREATER_EQUAL, &first, 1},
      {"day", 0, MINI_LESS, &stop, 1},
  }};
  return Ranges(mini_file_prune, file, filter.data(), filter.size(), &options);
}

std::vector<mini_range> Intersect(const std::vector<mini_range> &ranges, mini_range split) {
  std::vector<mini_range> shared;
  for (const mini_range &range : ranges) {
    const mini_range part = {std::max(range.start, split.start), std::min(range.stop, split.stop)};
    if (part.start < part.stop) shared.push_back(part);
  }
  return shared;
}

const int64_t *Int64Column(const ArrowArray &batch, size_t index) {
  const ArrowArray &column = *batch.children[index];
  return static_cast<const int64_t *>(column.buffers[1]) + column.offset + batch.offset;
}

// Runs on a thread of the pool. The open file is shared; the scan is this thread's own.
Totals ScanRows(mini_file *file, const std::vector<mini_range> &rows,
                const mini_read_options &options) {
  const auto scan = Make<Scan>(mini_file_scan_ranges, file, rows.data(), rows.size(), &options);
  Totals totals;
  for (;;) {
    ArrowArray batch;
    Call(mini_scan_next, scan.get(), &batch);
    if (!batch.release) return totals;
    const int64_t *days = Int64Column(batch, 0);
    const int64_t *cents = Int64Column(batch, 1);
    for (int64_t i = 0; i < batch.length; i++) totals.AddIfMatching(days[i], cents[i]);
    batch.release(&batch);
  }
}

Totals RunQuery(mini_file *file, mini_context *context, ThreadPool &threads) {
  const std::array<const char *, 2> names = {"day", "cents"};
  const mini_columns columns = {names.data(), nullptr, names.size()};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = context;
  options.columns = &columns;

  const std::vector<mini_range> candidates = Prune(file, options);
  std::vector<std::future<Totals>> results;
  for (const mini_range &split : Ranges(mini_file_split, file, kSplits, &options)) {
    const std::vector<mini_range> rows = Intersect(candidates, split);
    if (rows.empty()) continue;
    const auto task = std::make_shared<std::packaged_task<Totals()>>(
        [file, rows, &options] { return ScanRows(file, rows, options); });
    results.push_back(task->get_future());
    threads.Run([task] { (*task)(); });
  }
  std::cout << "Pruning left " << results.size() << " of " << kSplits << " splits to scan.\n";

  // The tasks use `options`, so all must end before one's failure unwinds this frame.
  for (const std::future<Totals> &result : results) result.wait();
  Totals totals;
  for (std::future<Totals> &result : results) {
    const Totals part = result.get();
    totals.count += part.count;
    totals.cents += part.cents;
  }
  return totals;
}

void CheckAnswer(const Totals &totals) {
  Totals expected;
  for (int64_t row = 0; row < kRows; row++) expected.AddIfMatching(DayOf(row), CentsOf(row));
  std::cout << "count(*) = " << totals.count << ", sum(cents) = " << totals.cents << '\n';
  Expect(totals.count == expected.count && totals.cents == expected.cents, "the answer is right");
}

void CheckTraffic(const mini_file *file, size_t file_size) {
  mini_counters counters = MINI_INIT(mini_counters);
  mini_file_counters(file, &counters);
  std::cout << "Fetched " << counters.bytes << " of " << file_size << " bytes in "
            << counters.round_trips << " round trips.\n";
  Expect(counters.bytes < file_size / 4, "pruning spares most of the file");
}

// Metadata is charged to the engine, as the open file may serve many queries; batches to the query.
void RunEngine(MemoryPool &engine_memory, MemoryPool &query_memory) {
  StoredObject object;
  ThreadPool threads(kThreads);
  const Context engine = MakeContext(engine_memory, threads);
  WriteSales(object, engine.get());

  mini_file_options options = MINI_INIT(mini_file_options);
  options.context = engine.get();
  const mini_source source = object.source();
  const auto file = Make<File>(mini_file_open, &source, &options);

  const Context query = MakeContext(query_memory, threads);
  CheckAnswer(RunQuery(file.get(), query.get(), threads));
  CheckTraffic(file.get(), object.size());
}

}  // namespace

int main() {
  try {
    // The memory pools outlive the thread pool, whose last task may be what frees a context.
    MemoryPool engine_memory;
    MemoryPool query_memory;
    RunEngine(engine_memory, query_memory);
    Expect(query_memory.allocations() > 1, "the scans used the query's pool");
    Expect(engine_memory.held() == 0 && query_memory.held() == 0, "all memory came back");
    return 0;
  } catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}

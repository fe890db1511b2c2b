// What an engine already has (a memory pool, a thread pool and storage), each with the few lines
// that offer it to libmini. No exception may cross into C, so every callback is noexcept.
#ifndef EXAMPLES_HOST_SERVICES_H
#define EXAMPLES_HOST_SERVICES_H

#include <mini.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

// Accounts for the memory of one consumer. Called from many threads at once.
class MemoryPool {
 public:
  mini_allocator allocator() { return {Allocate, Release, this}; }
  size_t held() const { return held_; }
  size_t allocations() const { return allocations_; }

 private:
  static void *Allocate(void *state, size_t size, size_t align) noexcept {
    auto *self = static_cast<MemoryPool *>(state);
    void *block = ::operator new(size, std::align_val_t(align), std::nothrow);
    if (block) {
      self->held_ += size;
      self->allocations_++;
    }
    return block;
  }

  static void Release(void *state, void *block, size_t size, size_t align) noexcept {
    ::operator delete(block, std::align_val_t(align));
    static_cast<MemoryPool *>(state)->held_ -= size;
  }

  std::atomic<size_t> held_{0};
  std::atomic<size_t> allocations_{0};
};

// Runs the engine's tasks and libmini's from one queue. Its destructor first runs all that is
// queued, since a task that was accepted from libmini must be called.
class ThreadPool {
 public:
  explicit ThreadPool(size_t threads) {
    for (size_t i = 0; i < threads; i++) workers_.emplace_back([this] { Work(); });
  }

  ~ThreadPool() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread &worker : workers_) worker.join();
  }

  void Run(std::function<void()> task) {
    const std::lock_guard<std::mutex> lock(mutex_);
    queue_.push_back(std::move(task));
    wake_.notify_one();
  }

  mini_executor executor() { return {Submit, this}; }

 private:
  static int32_t Submit(void *state, void (*task)(void *), void *argument) noexcept {
    try {
      static_cast<ThreadPool *>(state)->Run([task, argument] { task(argument); });
      return 0;
    } catch (const std::exception &) {
      return 1;  // Declined: the calling thread does the work.
    }
  }

  void Work() {
    for (;;) {
      std::unique_lock<std::mutex> lock(mutex_);
      wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      const std::function<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

// Stands for one object in an object store: uploaded once, then read by ranges, where each round
// trip is dear.
class StoredObject {
 public:
  mini_sink sink() {
    mini_sink sink = MINI_INIT(mini_sink);
    sink.state = this;
    sink.write = Append;
    sink.commit = Publish;
    sink.close = DropUpload;
    return sink;
  }

  mini_source source() {
    mini_source source = MINI_INIT(mini_source);
    source.state = this;
    source.read = Read;
    source.size = bytes_.size();
    source.coalesce_gap = 16 << 10;  // Fetching this much in vain is cheaper than another request.
    return source;
  }

  size_t size() const { return bytes_.size(); }

 private:
  static mini_status Append(void *state, const mini_bytes *pieces, size_t count,
                            mini_error *err) noexcept {
    std::vector<uint8_t> &upload = static_cast<StoredObject *>(state)->upload_;
    try {
      for (size_t i = 0; i < count; i++) {
        upload.insert(upload.end(), pieces[i].data, pieces[i].data + pieces[i].size);
      }
      return MINI_OK;
    } catch (const std::exception &failure) {
      std::snprintf(err->message, sizeof err->message, "upload failed: %s", failure.what());
      return MINI_IO;
    }
  }

  static mini_status Publish(void *state, mini_error * /*err*/) noexcept {
    auto *self = static_cast<StoredObject *>(state);
    self->bytes_.swap(self->upload_);
    return MINI_OK;
  }

  static void DropUpload(void *state) noexcept {
    static_cast<StoredObject *>(state)->upload_.clear();
  }

  // One call is one round trip: a real client would send all of these requests at once.
  static mini_status Read(void *state, const mini_read *reads, size_t count,
                          mini_error * /*err*/) noexcept {
    const std::vector<uint8_t> &bytes = static_cast<StoredObject *>(state)->bytes_;
    for (size_t i = 0; i < count; i++) {
      std::memcpy(reads[i].into, bytes.data() + reads[i].offset, reads[i].size);
    }
    return MINI_OK;
  }

  std::vector<uint8_t> upload_;
  std::vector<uint8_t> bytes_;
};

#endif

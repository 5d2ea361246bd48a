#include "Queue.h"

#include <csignal>

namespace ndopt::detail {
namespace {

using namespace std::chrono_literals;

/// How long the submitting thread lets a batch gather.
constexpr auto kGatherTime = 100us;
/// It keeps looking for this many turns, so that callers rarely have to wake
/// it.
constexpr int kIdleTurns = 20;
/// Waking from sleep takes tens of microseconds, so a waiter polls first.
constexpr auto kSpinTime = 25ms;
constexpr std::chrono::nanoseconds kWaitSlice = 25ms;

} // namespace

Queue::Queue(Gpu &gpu, uint32_t index)
    : gpu(gpu), driver(gpu.openQueue(index)) {
  submitter = std::thread(&Queue::submitPromptly, this);
  exitGuard.emplace([this] { stop(); });
}

Queue::~Queue() {
  exitGuard.reset();
  stop();
}

void Queue::stop() {
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  wake.notify_one();
  std::call_once(joined, [&] { submitter.join(); });
  // Nobody is left to read what the open batch would compute.
  std::scoped_lock lock(submitting);
  driver->drain();
}

void Queue::open() {
  std::unique_ptr<Batch> batch;
  // A batch can finish before the call that submits it has returned.
  if (!batches.empty() && batches.front()->ticket <= submitted &&
      batches.front()->ticket <= poll()) {
    batch = std::move(batches.front());
    batches.pop_front();
  } else {
    batch = std::make_unique<Batch>(driver->createCommands());
  }
  *batch = {std::move(batch->commands), opened + 1};
  batch->commands->begin();
  current = batches.emplace_back(std::move(batch)).get();
  ++opened;
  if (asleep)
    wake.notify_one();
}

void Queue::flush() {
  std::scoped_lock order(submitting);
  gpu.requireAlive();
  std::unique_lock lock(mutex);
  Batch *batch = std::exchange(current, nullptr);
  if (!batch)
    return;
  loans.releaseAll(*batch->commands);
  counts.submissions += batch->commands->countSubmissions();
  Ticket ticket = batch->ticket;
  lock.unlock();
  batch->commands->submit(ticket);
  submitted = ticket;
}

void Queue::submitPromptly() {
  // Signals belong to the application's threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  std::unique_lock lock(mutex);
  Ticket seen = 0;
  for (int idle = kIdleTurns; !stopping; ++idle) {
    if (current || seen != opened)
      idle = 0;
    seen = opened;
    asleep = idle >= kIdleTurns;
    wake.wait(lock, [&] { return !asleep || stopping || seen != opened; });
    asleep = false;
    if (wake.wait_for(lock, kGatherTime, [&] { return stopping; }) ||
        !current || timedBytes)
      continue;
    Ticket ticket = current->ticket;
    lock.unlock();
    try {
      // While the device has a batch in hand and one to follow, let this grow.
      if (ticket <= 2 || reach(ticket - 2))
        flush();
    } catch (const Error &) {
      // The device is lost, which its next use reports.
      return;
    }
    lock.lock();
  }
}

Ticket Queue::poll() {
  Ticket value = driver->poll();
  Ticket known = finished;
  while (known < value && !finished.compare_exchange_weak(known, value)) {
  }
  return value;
}

bool Queue::reach(Ticket ticket) {
  return ticket <= finished ||
         (driver->wait(ticket, kWaitSlice) && poll() >= ticket);
}

bool Queue::spinUntil(Ticket ticket) {
  // A device that is the processor itself needs the cycles.
  if (gpu.info().kind == DeviceKind::Cpu)
    return false;
  auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (poll() < ticket) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::yield();
  }
  return true;
}

void Queue::wait(Ticket ticket) {
  requireUsableDriver();
  gpu.requireAlive();
  if (ticket > submitted)
    flush();
  if (ticket > finished)
    waitUntil([&] { return spinUntil(ticket) || reach(ticket); });
  std::scoped_lock lock(mutex);
  if (ticket == opened)
    hazards.clear();
}

void Queue::finish() {
  Ticket ticket = opened;
  flush();
  while (!reach(ticket)) {
  }
}

void Queue::endLoan(int64_t address) {
  std::scoped_lock lock(mutex);
  std::optional<Loans::Loan> away = loans.end(address);
  if (!away)
    return;
  if (!current)
    open();
  current->commands->changeOwner(*away->block, address, away->bytes, Owner::Us);
}

void Queue::addTo(Statistics &statistics) {
  std::scoped_lock lock(mutex);
  statistics.dispatches += counts.dispatches;
  statistics.barriers += counts.barriers;
  statistics.submissions += counts.submissions;
}

} // namespace ndopt::detail

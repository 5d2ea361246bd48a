#include "Loans.h"

namespace ndopt::detail {

void Loans::begin(const Block &block, int64_t address, int64_t bytes) {
  auto [entry, isFirst] = byAddress.try_emplace(address, Loan{&block, bytes});
  ++entry->second.borrowers;
  if (isFirst)
    owned.insert(address);
}

std::optional<Loans::Loan> Loans::end(int64_t address) {
  if (--byAddress.at(address).borrowers != 0)
    return std::nullopt;
  Loan loan = byAddress.extract(address).mapped();
  return owned.erase(address) == 0 ? std::optional(loan) : std::nullopt;
}

void Loans::acquire(Commands &commands, std::span<const Touch> touches) {
  if (byAddress.empty())
    return;
  for (const Touch &touch : touches)
    for (auto loan = std::reverse_iterator(byAddress.lower_bound(touch.end));
         loan != byAddress.rend() &&
         touch.begin < loan->first + loan->second.bytes;
         ++loan)
      if (owned.insert(loan->first).second)
        commands.changeOwner(*loan->second.block, loan->first,
                             loan->second.bytes, Owner::Us);
}

void Loans::releaseAll(Commands &commands) {
  for (int64_t address : owned) {
    const Loan &loan = byAddress.at(address);
    commands.changeOwner(*loan.block, address, loan.bytes, Owner::OtherApi);
  }
  owned.clear();
}

} // namespace ndopt::detail

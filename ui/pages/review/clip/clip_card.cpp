#include "ui/pages/review/clip/clip_card.h"

#include <cmath>

#include <QHideEvent>

#include "core/commands/host/mirror.h"
#include "core/commands/host/review_calls.h"
#include "core/eval/analysis/evaluation.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

bool isAtSpot(const eval::AlignedWord& column, const eval::Spot& spot) {
    return (!column.reference.empty() && std::cmp_equal(column.referenceBefore, spot.referenceWord)) ||
           (!column.prediction.empty() && std::cmp_equal(column.predictedBefore, spot.predictedWord));
}

}  // namespace

ClipCard::ClipCard()
    : player_(new Player(this)),
      transport_(new TransportBar(*player_)),
      letters_(new QCheckBox(tr("Letters"))),
      waveform_(new WaveformView),
      alignment_(new AlignmentView),
      labels_(new LabelBars),
      history_(new HistoryRow) {
    setAccessibleName(tr("The chosen clip"));
    threads_.setMaxThreadCount(2);
    letters_->setObjectName("showLetters");
    transport_->addControl(letters_);
    body()->addWidget(transport_);
    body()->addWidget(verticalSplitter(waveform_, alignment_, 72), 1);
    body()->addWidget(labels_);
    body()->addWidget(history_);
    labels_->hide();

    connect(player_, &Player::changed, this, &ClipCard::followPlayer);
    connect(waveform_, &WaveformView::seekRequested, player_, &Player::seek);
    connect(waveform_, &WaveformView::spanRequested, this, [this](eval::TimeSpan span) {
        playedColumn_.reset();
        player_->playSpan(span);
    });
    connect(alignment_, &AlignmentView::columnChosen, this, &ClipCard::playColumn);
    connect(letters_, &QCheckBox::toggled, this,
            [this](bool shows) { waveform_->setInside(shows ? inside_ : nullptr); });
    connect(history_, &HistoryRow::rivalChanged, this, &ClipCard::align);
}

void ClipCard::showClip(SharedClips set, int clip, const fs::path& runFolder, std::vector<eval::Spot> spots) {
    const bool isSameSound = clip_ && eval::ClipKey::of(*clip_) == eval::ClipKey::of(set->clips[clip]);
    set_ = std::move(set);
    clip_ = set_->clips[clip];
    spots_ = std::move(spots);
    wish_ = isSameSound ? wish_ : Wish::Nothing;
    if (std::ranges::any_of(clip_->words,
                            [](const speech::Word& word) { return !std::isfinite(word.start + word.end); })) {
        clip_->words.clear();
    }
    waveform_->setWords(clip_->words);
    const bool hasWords = viewOf(set_->target).hasWords;
    letters_->setVisible(hasWords);
    alignment_->setVisible(hasWords);
    labels_->setVisible(!hasWords);
    history_->setClip(eval::ClipKey::of(*clip_));
    alignment_->setAlignment({}, set_->hasReferences);
    align();

    inside_.reset();
    isLookingInside_ = true;
    lookingInside_.start(
        [whole = set_, clip] {
            const commands::Host host = commands::Host::of(whole->file);
            return host.isLocal() ? eval::lookInside(*whole, clip)
                                  : host.call(commands::kLookInsideClip, whole->file, clip);
        },
        [this](std::optional<eval::ClipInside> inside) {
            setInside(inside ? std::make_shared<const eval::ClipInside>(std::move(*inside)) : nullptr,
                      tr("This evaluation's logits were not kept. Evaluate again, or train with "
                         "save_logits."));
        },
        [this](const QString& cause) { setInside(nullptr, cause); });
    if (isSameSound) {
        return;
    }
    setSound({});
    decoding_.start([predicted = *clip_,
                     runFolder] { return ShownSound::of(commands::fetchSound(predicted, runFolder)); },
                    [this](const ShownSound& sound) { setSound(sound); },
                    [this](const QString& cause) { setSound({}, cause); });
}

void ClipCard::setBaseline(std::optional<RivalText> baseline) {
    if (baseline != baseline_) {
        baseline_ = std::move(baseline);
        align();
    }
}

void ClipCard::clear() {
    clip_.reset();
    set_.reset();
    wish_ = Wish::Nothing;
    decoding_.cancel();
    aligning_.cancel();
    lookingInside_.cancel();
    alignment_->setAlignment({}, true);
    labels_->hide();
    history_->setClip(std::nullopt);
    setSound({}, tr("No clip is chosen."));
}

void ClipCard::playFromStart() {
    wish_ = Wish::WholeClip;
    grantWish();
}

void ClipCard::playMarkedWord() {
    wish_ = std::ranges::any_of(spots_, &eval::Spot::hasWord) ? Wish::MarkedWord : Wish::WholeClip;
    grantWish();
}

void ClipCard::hideEvent(QHideEvent* event) {
    if (!event->spontaneous()) {
        wish_ = Wish::Nothing;
        player_->pause();
    }
}

std::optional<RivalText> ClipCard::rival() const {
    std::optional<RivalText> chosen = baseline_ ? baseline_ : history_->rival();
    return chosen || !clip_->greedyText ? chosen : RivalText{tr("Greedy"), *clip_->greedyText};
}

void ClipCard::align() {
    if (!clip_) {
        return;
    }
    const std::optional<RivalText> other = rival();
    if (!viewOf(set_->target).hasWords) {
        aligning_.cancel();
        labels_->showClip(*clip_, other);
        return;
    }
    isAligning_ = true;
    // Marked words are paired as in the list that they were opened from.
    const eval::Pairing pairing =
        std::ranges::any_of(spots_, &eval::Spot::hasWord) ? eval::Pairing::AsCounted : eval::Pairing::Alike;
    aligning_.start(
        [reference = clip_->text, hypothesis = clip_->predictedText, other, pairing] {
            std::vector<eval::AlignedWord> columns = eval::alignWords(reference, hypothesis, pairing);
            return other
                       ? eval::addRival(std::move(columns), eval::alignWords(reference, other->text, pairing))
                       : columns;
        },
        [this, other](std::vector<eval::AlignedWord> columns) {
            showAlignment(std::move(columns), other ? other->title : QString());
        },
        [this](const QString& cause) {
            alignment_->setAlignment({}, true, cause);
            isAligning_ = false;
            grantWish();
        });
}

void ClipCard::showAlignment(std::vector<eval::AlignedWord> columns, const QString& rivalTitle) {
    std::vector<bool> isWrong;
    std::vector<bool> isMarked;
    for (const eval::AlignedWord& column : columns) {
        if (!column.prediction.empty()) {
            isWrong.push_back(set_->hasReferences && column.edit != Edit::Match);
        }
        isMarked.push_back(
            std::ranges::any_of(spots_, [&](const eval::Spot& spot) { return isAtSpot(column, spot); }));
    }
    waveform_->markWords(std::move(isWrong));
    playedColumn_.reset();
    alignment_->setTitles(clip_->greedyText ? tr("Beam") : QString(), rivalTitle);
    alignment_->setAlignment(std::move(columns), set_->hasReferences, tr("No words were predicted."));
    alignment_->markColumns(std::move(isMarked));
    isAligning_ = false;
    followPlayer();
    grantWish();
}

void ClipCard::setInside(std::shared_ptr<const eval::ClipInside> inside, const QString& whyNone) {
    inside_ = std::move(inside);
    isLookingInside_ = false;
    letters_->setEnabled(inside_ != nullptr);
    letters_->setToolTip(plainToolTip(inside_ ? tr("Show how likely each letter is in each frame, and the "
                                                   "reference's words above the predicted ones (I)")
                                              : whyNone));
    waveform_->setInside(letters_->isChecked() ? inside_ : nullptr);
    grantWish();
}

void ClipCard::setSound(const ShownSound& sound, const QString& hint) {
    waveform_->setSound(sound, hint);
    waveform_->setToolTip(hint.isEmpty() ? hint : plainToolTip(hint));
    player_->setClip(sound.samples);
    grantWish();
}

void ClipCard::grantWish() {
    if (wish_ == Wish::Nothing || player_->duration() == 0 ||
        (wish_ == Wish::MarkedWord && (isAligning_ || isLookingInside_))) {
        return;
    }
    if (std::exchange(wish_, Wish::Nothing) == Wish::MarkedWord) {
        const std::vector<eval::AlignedWord>& columns = alignment_->columns();
        const auto marked = std::ranges::find_if(columns, [this](const eval::AlignedWord& column) {
            return !spots_.empty() && isAtSpot(column, spots_.front());
        });
        if (marked != columns.end()) {
            playColumn(marked - columns.begin());
        }
        if (playedColumn_) {
            return;
        }
    }
    player_->seek(0);
    player_->play();
}

void ClipCard::playColumn(size_t column) {
    const auto referenceWords =
        inside_ ? std::span(inside_->referenceWords) : std::span<const speech::Word>();
    if (const auto span = eval::spanOfColumn(clip_->words, alignment_->columns().at(column),
                                             player_->duration(), referenceWords)) {
        playedColumn_ = column;
        player_->playSpan(*span);
        followPlayer();
    }
}

void ClipCard::followPlayer() {
    const double now = player_->position();
    waveform_->setPlayhead(now, player_->span());
    if (player_->span() && playedColumn_) {
        alignment_->setCurrent(playedColumn_);
        return;
    }
    const std::vector<eval::AlignedWord>& columns = alignment_->columns();
    const auto spoken = std::ranges::find_if(columns, [&](const eval::AlignedWord& column) {
        const size_t word = column.predictedBefore;
        return !column.prediction.empty() && word < clip_->words.size() && now >= clip_->words[word].start &&
               now < clip_->words[word].end;
    });
    alignment_->setCurrent(spoken == columns.end() ? std::nullopt
                                                   : std::optional<size_t>(spoken - columns.begin()));
}

}  // namespace wavtune

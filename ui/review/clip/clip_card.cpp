#include "ui/review/clip/clip_card.h"

#include <cmath>

#include <QHideEvent>
#include <QSplitter>

#include "core/review/clip_set.h"
#include "core/review/scores.h"

namespace wavtune {

ClipCard::ClipCard()
    : player_(new Player(this)),
      transport_(new TransportBar(*player_)),
      waveform_(new WaveformView),
      alignment_(new AlignmentView),
      beforeRow_(new QWidget),
      before_(new ElidedLabel("beforeText")) {
    setAccessibleName(tr("The chosen clip"));
    threads_.setMaxThreadCount(2);
    QLabel* beforeTitle = plainLabel({}, "muted");
    beforeTitle->setText(tr("Before training"));
    auto* row = new QHBoxLayout(beforeRow_);
    row->setContentsMargins({});
    row->addWidget(beforeTitle);
    row->addWidget(before_, 1);
    body()->addWidget(transport_);
    auto* views = new QSplitter(Qt::Vertical);
    views->setChildrenCollapsible(false);
    views->addWidget(waveform_);
    views->addWidget(alignment_);
    views->setSizes({7200, 2800});  // Only their ratio counts.
    body()->addWidget(views, 1);
    body()->addWidget(beforeRow_);
    beforeRow_->hide();

    connect(player_, &Player::changed, this, &ClipCard::followPlayer);
    connect(waveform_, &WaveformView::seekRequested, player_, &Player::seek);
    connect(waveform_, &WaveformView::spanRequested, this, [this](TimeSpan span) {
        heardColumn_.reset();
        player_->playSpan(span);
    });
    connect(alignment_, &AlignmentView::columnChosen, this, &ClipCard::playColumn);
}

void ClipCard::showClip(const Prediction& clip, bool hasReference, const fs::path& runFolder) {
    const bool isSameSound = clip_ && ClipKey::of(*clip_) == ClipKey::of(clip);
    clip_ = clip;
    if (std::ranges::any_of(clip.words,
                            [](const Word& word) { return !std::isfinite(word.start + word.end); })) {
        clip_->words.clear();
    }
    waveform_->setWords(clip_->words);
    align(hasReference);
    if (isSameSound) {
        return;
    }
    playsOnceDecoded_ = false;
    setSound({});
    decoding_.start([clip, runFolder] { return ShownSound::of(decodePredictedClip(clip, runFolder)); },
                    [this](const ShownSound& sound) { setSound(sound); },
                    [this](const QString& cause) { setSound({}, cause); });
}

void ClipCard::showEarlier(const std::optional<std::string>& predictedText) {
    const QString text = QString::fromStdString(predictedText.value_or(""));
    before_->setText(text.isEmpty() ? tr("(nothing)") : text);
    before_->setToolTip(plainToolTip(before_->text()));
    beforeRow_->setVisible(predictedText.has_value());
}

void ClipCard::clear() {
    clip_.reset();
    decoding_.cancel();
    aligning_.cancel();
    alignment_->setAlignment({}, true);
    showEarlier(std::nullopt);
    setSound({}, tr("No clip is chosen."));
}

void ClipCard::playFromStart() {
    playsOnceDecoded_ = player_->duration() == 0;
    player_->seek(0);
    player_->play();
}

void ClipCard::hideEvent(QHideEvent* event) {
    if (!event->spontaneous()) {
        playsOnceDecoded_ = false;
        player_->pause();
    }
}

void ClipCard::align(bool hasReference) {
    heardColumn_.reset();
    alignment_->setAlignment({}, hasReference);
    aligning_.start([said = clip_->text, heard = clip_->predictedText] { return alignWords(said, heard); },
                    [this, hasReference](std::vector<AlignedWord> columns) {
                        std::vector<bool> isWrong;
                        for (const AlignedWord& column : columns) {
                            if (column.edit != Edit::Deletion) {
                                isWrong.push_back(hasReference && column.edit != Edit::Match);
                            }
                        }
                        waveform_->markWords(std::move(isWrong));
                        alignment_->setAlignment(std::move(columns), hasReference,
                                                 tr("No words were heard."));
                        followPlayer();
                    },
                    [this](const QString& cause) { alignment_->setAlignment({}, true, cause); });
}

void ClipCard::setSound(const ShownSound& sound, const QString& hint) {
    waveform_->setSound(sound, hint);
    waveform_->setToolTip(hint.isEmpty() ? hint : plainToolTip(hint));
    player_->setClip(sound.samples);
    if (std::exchange(playsOnceDecoded_, false)) {
        player_->play();
    }
}

void ClipCard::playColumn(size_t column) {
    if (const auto span = spanOfColumn(clip_->words, alignment_->columns().at(column), player_->duration())) {
        heardColumn_ = column;
        player_->playSpan(*span);
        followPlayer();
    }
}

void ClipCard::followPlayer() {
    const double now = player_->position();
    waveform_->setPlayhead(now, player_->span());
    if (player_->span() && heardColumn_) {
        alignment_->setCurrent(heardColumn_);
        return;
    }
    const std::vector<AlignedWord>& columns = alignment_->columns();
    const auto spoken = std::ranges::find_if(columns, [&](const AlignedWord& column) {
        const size_t word = column.predictedBefore;
        return column.edit != Edit::Deletion && word < clip_->words.size() &&
               now >= clip_->words[word].start && now < clip_->words[word].end;
    });
    alignment_->setCurrent(spoken == columns.end() ? std::nullopt
                                                   : std::optional<size_t>(spoken - columns.begin()));
}

}  // namespace wavtune

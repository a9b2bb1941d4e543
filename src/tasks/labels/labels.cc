#include "tasks/labels/labels.h"

#include <set>

#include "samples/sources/sample_finder.h"
#include "support/file.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {

Labels read_labels(const std::filesystem::path& path, const LabelRequest& request) {
  if (!is_there(path))
    fail(ErrorKind::invalid_argument, "cannot find the labels ", quote(path), ". Check the path.");
  const std::string extension = lower_case(path.extension().native());
  const auto refuse = [&](std::string_view formats) {
    fail(ErrorKind::invalid_argument, quote(path), " is not labels for the head ", request.head.word(),
         ". Give ", formats, ".");
  };
  if (request.head.task() == heads::Task::classification) {
    if (!is_folder(path)) return read_class_list(path, request);
    if (!(without_links(request.samples.front().parent_path()) / "")
             .native()
             .starts_with((without_links(path) / "").native()))
      refuse("a list of files and classes, or the folder that holds the samples in a folder for each class");
    return read_class_folders(request);
  }
  if (request.head.task() == heads::Task::segmentation) {
    if (!is_folder(path)) refuse("a folder with a PNG of class numbers for each photograph");
    return read_class_maps(path, request);
  }
  if (extension == ".json") return read_coco(path, request);
  if (!is_folder(path) && extension != ".yaml" && extension != ".yml")
    refuse("COCO's JSON, a folder of YOLO's text files, or their data set's YAML");
  return read_yolo(path, request);
}

std::optional<Labels> find_labels(const LabelRequest& request) {
  if (request.head.task() == heads::Task::detection && has_yolo_labels_beside(request.samples))
    return read_yolo({}, request);
  std::set<std::filesystem::path> folders;
  for (const std::filesystem::path& sample : request.samples) folders.insert(sample.parent_path());
  if (request.head.task() == heads::Task::classification && folders.size() > 1)
    return read_class_folders(request);
  return std::nullopt;
}

}  // namespace intaglio::tasks
